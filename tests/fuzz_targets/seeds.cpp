// Writes a few valid files for each reader's fuzzer to start from, into <folder>/<reader>/.

#include "baselines/file.h"
#include "fuzz/generate.h"
#include "report/folder.h"

int main(int /*argc*/, char** argv) {
  using namespace opsmith;
  using namespace std::string_literals;
  namespace fs = std::filesystem;
  const fs::path top = argv[1];
  fs::remove_all(top / "baseline/ours");
  auto add = [&, count = 0](const char* reader, const std::string& bytes) mutable {
    fs::create_directories(top / reader);
    write_file(top / reader / std::to_string(count++), bytes);
  };

  const Generator generator({.mean_elements = 24, .nodes = 2});
  for (uint64_t index = 0; index < 400; ++index) {
    const Model model = generator.at(1, index).model;
    add("onnx", to_onnx(model));
    add("composite_json", to_composite_json(model.graph));
  }
  for (const char* const fields :
       {"'<f4', 'fortran_order': False", "'>i2', 'fortran_order': True", "'|V2', 'fortran_order': False"}) {
    const std::string header = fmt::format("{{'descr': {}, 'shape': (2, 3), }}\n", fields);
    add("npy",
        "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + std::string(24, '\1'));
  }
  add("baseline",
      "Network,Level,Name,Calls_20210705,Avg(us)_20210705,Max(us)_20210705,Min(us)_20210705\nnet,level0,"
      "\"k\",10,2.5,3,2\n");
  append_baselines(top / "baseline/ours",
                   {{{"machine", "backend", "digest"},
                     {"case", {{"2027-01-01", "1.0", {.rounds = 3, .run = {1e-3, 0.1}}, "note"}}}}});
  add("reply", R"({"outcome":"ok","wall_ns":5,"version":"1","passes":["a"],"finite_only":true})"
               "\n"
               R"({"outcome":"ok","payload":4})"
               "\nabcd"
               R"({"outcome":"error","message":"m","offset":1})"
               "\n");
}
