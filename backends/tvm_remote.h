#pragma once

#include <map>
#include <string>

namespace opsmith {

/// Checks the options `rpc`, `tracker` and `key`. Where they name no remote, it takes one from the variables
/// that TVM's users set, so that replay lines carry it. Throws InvalidInput for half a setting.
void settle_tvm_remote(std::map<std::string, std::string>& options);

}  // namespace opsmith
