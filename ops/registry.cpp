#include "ops/registry.h"

#include <algorithm>
#include <unordered_map>

#include "graph/names.h"

namespace opsmith {
namespace families {

#define OPSMITH_FAMILY(name) std::vector<Operator> name();
#include "ops/families.inc"
#undef OPSMITH_FAMILY

}  // namespace families
namespace {

struct Registry {
  Registry() {
#define OPSMITH_FAMILY(name) add(#name, families::name());
#include "ops/families.inc"
#undef OPSMITH_FAMILY
    std::ranges::sort(operators, {}, &Operator::name);
    for (const Operator& op : operators) {
      index(op.name, op);
      for (const std::string& alias : op.aliases) index(alias, op);
    }
  }

  void add(const char* family, std::vector<Operator> members) {
    for (Operator& op : members) {
      op.family = family;
      op.versions = std::make_shared<Versions>(op.name);
      operators.push_back(std::move(op));
    }
  }

  void index(const std::string& name, const Operator& op) {
    if (!by_key.emplace(lookup_key(name), &op).second)
      throw std::logic_error("two operators are named " + name);
    by_name.emplace(name, &op);
    names.push_back(name);
  }

  std::vector<Operator> operators;
  std::vector<std::string_view> names;
  std::unordered_map<std::string_view, const Operator*>
      by_name;  ///< As nodes spell them, which is the hot path.
  std::unordered_map<std::string, const Operator*> by_key;
};

const Registry& registry() {
  static const Registry instance;
  return instance;
}

std::string_view without_module(std::string_view name) { return name.substr(name.rfind('.') + 1); }

}  // namespace

std::span<const Operator> all_operators() { return registry().operators; }

const Operator* find_operator(std::string_view name) {
  if (const auto exact = registry().by_name.find(name); exact != registry().by_name.end())
    return exact->second;
  const auto found = registry().by_key.find(lookup_key(without_module(name)));
  return found == registry().by_key.end() ? nullptr : found->second;
}

const Operator& operator_named(std::string_view name) {
  const Operator* const op = find_operator(name);
  if (op == nullptr)
    fail("unknown operator '{}'{}", name, did_you_mean(without_module(name), registry().names));
  return *op;
}

}  // namespace opsmith
