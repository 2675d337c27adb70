#include "numerics/profile.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "graph/errors.h"
#include "graph/names.h"

namespace opsmith {
namespace {

using Json = nlohmann::json;

template <class Value, size_t size>
using Table = std::array<std::pair<std::string_view, Value>, size>;

constexpr Table<std::string_view, 3> built_in{{
    {
        "portable",
#include "numerics/profiles/portable.json.inc"
    },
    {
        "strict",
#include "numerics/profiles/strict.json.inc"
    },
    {
        "fast-math",
#include "numerics/profiles/fast-math.json.inc"
    },
}};

constexpr Table<bool Profile::*, 9> permissions{{
    {"keeps_wide", &Profile::keeps_wide},
    {"reassociates", &Profile::reassociates},
    {"folds_scales", &Profile::folds_scales},
    {"factors", &Profile::factors},
    {"one_pass_variance", &Profile::one_pass_variance},
    {"requantises_off_by_one", &Profile::requantises_off_by_one},
    {"flushes_subnormals", &Profile::flushes_subnormals},
    {"half_accumulators", &Profile::half_accumulators},
    {"finite_only", &Profile::finite_only},
}};

constexpr Table<double Budget::*, 6> allowances{{
    {"ulp", &Budget::ulp},
    {"ulp_per_input", &Budget::ulp_per_input},
    {"ulp_of_one", &Budget::ulp_of_one},
    {"ulp_of_input", &Budget::ulp_of_input},
    {"smallest_normals", &Budget::smallest_normals},
    {"half_ulp", &Budget::half_ulp},
}};

/// A misspelt key must not leave a default in force.
auto look_up(const auto& table, std::string_view key, std::string_view what) {
  std::vector<std::string_view> names;
  for (const auto& [name, value] : table) {
    if (name == key) return value;
    names.push_back(name);
  }
  fail("unknown {} '{}'{}", what, key, did_you_mean(key, names));
}

Budget read_budget(const Json& json) {
  Budget budget;
  for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) {
    if (key == "source") continue;
    require(value.is_number() && value >= 0, "'{}' must be a number, 0 or more", key);
    budget.*look_up(allowances, key, "allowance") = value;
  }
  return budget;
}

Profile read_profile(const Json& json) {
  require(json.value("format", 1) == 1, "this release reads format 1 only");
  Profile profile;
  if (json.contains("extends")) {
    profile =
        read_profile(Json::parse(look_up(built_in, json["extends"].get<std::string>(), "built-in profile")));
  }
  for (const auto& [key, value] : json.items()) {
    if (key == "format" || key == "name" || key == "extends" || key == "budgets") continue;
    const auto permission = look_up(permissions, key, "key");
    require(value.is_boolean(), "'{}' must be true or false", key);
    profile.*permission = value;
  }
  for (const auto& [function, budget] : json.value("budgets", Json::object_t{})) {
    profile.budgets[function] = read_budget(budget);
  }
  profile.name = json.value("name", "custom");
  return profile;
}

}  // namespace

Budget Profile::budget(std::string_view function) const {
  const auto found = budgets.find(function);
  return found == budgets.end() ? Budget{} : found->second;
}

Profile load_profile(const std::string& name_or_path) {
  for (const auto& [name, text] : built_in) {
    if (name == name_or_path) return read_profile(Json::parse(text));
  }
  std::ifstream file(name_or_path);
  require(file.good(), "'{}' is neither a profile (portable, strict, fast-math) nor a readable file",
          name_or_path);
  try {
    Profile profile = read_profile(Json::parse(file, nullptr, true, /*ignore_comments=*/true));
    // The portable profile has a budget for every function that takes one.
    for (const auto& [function, budget] : profile.budgets)
      look_up(portable_profile().budgets, function, "function");
    return profile;
  } catch (const std::exception& error) {
    fail("{}: {}", name_or_path, error.what());
  }
}

const Profile& portable_profile() {
  static const Profile portable = load_profile("portable");
  return portable;
}

}  // namespace opsmith
