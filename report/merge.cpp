#include "report/merge.h"

#include <algorithm>
#include <ranges>

#include "graph/errors.h"
#include "report/documents.h"
#include "report/stored.h"
#include "report/views.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

/// What the shards of a run have in common.
std::vector<std::pair<std::string_view, std::string>> traits_of(const RunInfo& run) {
  return {{"command", run.command},
          {"number of shards", std::to_string(run.shard.count)},
          {"backend", known_backend(run.options.backend)},
          {"profile", run.options.check.profile.name},
          {"--input-sets", std::to_string(run.options.check.input_sets)},
          {"--compile-only", run.options.check.compile_only ? "on" : "off"},
          {"seed", std::to_string(run.seed)},
          {"cases or options", run.plan}};
}

void require_same(std::string_view trait, const Summary& a, std::string_view in_a, const Summary& b,
                  std::string_view in_b) {
  require(in_a == in_b, "{} and {} are not from one run: they differ in {}, '{}' against '{}'",
          a.folder.string(), b.folder.string(), trait, in_a, in_b);
}

void require_one_run(const std::vector<Summary>& shards) {
  const Summary& first = shards.front();
  const Summary* versioned = nullptr;
  for (const Summary& shard : shards) {
    for (const auto& [ours, theirs] : std::views::zip(traits_of(first.run), traits_of(shard.run)))
      require_same(ours.first, first, ours.second, shard, theirs.second);
    // An empty shard starts no backend, and those of a sweep may each start another.
    if (shard.run.backend_version.empty() || shard.run.command == "sweep") continue;
    if (versioned == nullptr) versioned = &shard;
    require_same("backend version", *versioned, versioned->run.backend_version, shard,
                 shard.run.backend_version);
  }
}

void require_each_once(const std::vector<Summary>& shards) {
  std::map<uint64_t, fs::path> folders;
  std::map<std::string_view, const Summary*> cases;
  for (const Summary& shard : shards) {
    const auto [earlier, is_new] = folders.emplace(shard.run.shard.index, shard.folder);
    require(is_new, "shard {} is there twice: in {} and in {}", shard.run.shard.text(),
            earlier->second.string(), shard.folder.string());
    // Generated cases need no such check, and libFuzzer's shards each count from 0.
    if (shard.run.command == "fuzz") continue;
    for (const Result& result : shard.logged) {
      const Summary* const holder = cases.emplace(result.name, &shard).first->second;
      require(holder == &shard, "{} was run in both {} and {}", result.name, holder->folder.string(),
              shard.folder.string());
    }
  }
  constexpr size_t most_named = 20;
  const uint64_t count = shards.front().run.shard.count;
  Strings missing;
  for (uint64_t index = 0; index < count && missing.size() < most_named; ++index) {
    if (!folders.contains(index)) missing.push_back(Shard{index, count}.text());
  }
  require(missing.empty(), "{} of {} shards {} missing: {}", count - folders.size(), count,
          missing.size() == 1 ? "is" : "are", fmt::join(missing, ", "));
}

/// Groups the groups of all shards, as one run would have grouped their cases.
class Regrouping {
 public:
  void add(const Group& part, const fs::path& results) {
    Result result = part.example;
    result.cause = part.cause;
    result.guises = part.variants;
    if (result.is_reduced) result.reduced = std::make_shared<const Result>(result);
    const auto [group, is_example, retired] = groups_.add(result, part.first_seen_seconds);
    Whole& whole = wholes_[group.id];
    whole.parts.push_back(part);
    for (const std::string& id : retired) {
      if (id != group.id) whole.parts.append_range(wholes_.extract(id).mapped().parts);
    }
    if (is_example) whole.files = results / "findings" / part.id;
  }

  std::vector<Group> sorted() const {
    std::vector<Group> groups = groups_.sorted();
    for (Group& group : groups) {
      group.count = 0;
      for (const Group& part : wholes_.at(group.id).parts) {
        group.count += part.count;
        group.first_seen_seconds = std::min(group.first_seen_seconds, part.first_seen_seconds);
      }
    }
    std::ranges::stable_sort(groups, {},
                             [](const Group& group) { return std::pair(group.cause.verdict, -group.count); });
    return groups;
  }

  /// The folder of the group's example.
  const fs::path& files_of(const Group& group) const { return wholes_.at(group.id).files; }

 private:
  struct Whole {
    std::vector<Group> parts;
    fs::path files;
  };

  Groups groups_{SIZE_MAX};
  std::map<std::string, Whole> wholes_;
};

void add_totals(Summary& whole, const Summary& shard) {
  if (whole.run.backend_version.empty()) whole.run.backend_version = shard.run.backend_version;
  whole.tally.add(shard.tally);
  whole.logged.append_range(shard.logged);
  whole.cells.append_range(shard.cells);
  for (const auto& [id, count] : shard.known) whole.known[id] += count;
  whole.mended.insert_range(shard.mended);
  whole.shard_seconds.push_back(shard.seconds);
  whole.seconds = std::max(whole.seconds, shard.seconds);
  whole.harness_cpu_seconds += shard.harness_cpu_seconds;
  whole.peak_memory_bytes = std::max(whole.peak_memory_bytes, shard.peak_memory_bytes);
  whole.peak_worker_memory_bytes = std::max(whole.peak_worker_memory_bytes, shard.peak_worker_memory_bytes);
}

}  // namespace

Summary merge_results(std::span<const fs::path> folders, const std::optional<fs::path>& out) {
  std::vector<Summary> shards;
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    require(!out || !fs::equivalent(folder, *out, ignored),
            "{} is among the folders to merge: give --out another folder", folder.string());
    shards.push_back(read_results(folder));
  }
  require_one_run(shards);
  require_each_once(shards);
  std::ranges::sort(shards, {}, [](const Summary& shard) { return shard.run.shard.index; });

  const ResultsFolder folder(out, "merge");
  Summary whole{.run = shards.front().run, .folder = folder.path()};
  whole.run.shard = {};
  Regrouping findings;
  Regrouping remarks;
  for (const Summary& shard : shards) {
    add_totals(whole, shard);
    for (const Group& finding : shard.findings) findings.add(finding, shard.folder);
    for (const Group& remark : shard.remarks) remarks.add(remark, shard.folder);
  }
  whole.findings = findings.sorted();
  whole.remarks = remarks.sorted();
  std::ranges::sort(whole.cells, {}, [](const Cell& cell) { return std::tie(cell.op, cell.dtype); });
  whole.settle();

  for (const Group& finding : whole.findings) {
    fs::copy(findings.files_of(finding), folder.fresh_finding(finding.id),
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  }
  std::string log;
  for (const Result& result : whole.logged) log += result_json(result);
  write_file(folder.path() / "results.jsonl", log);
  write_documents(whole, folder);
  return whole;
}

}  // namespace opsmith
