#pragma once

#include <filesystem>
#include <string>

#include "worker/protocol.h"
#include "worker/serve.h"

namespace opsmith::worker {

/// Where `opsmith backends install` puts a backend.
std::filesystem::path environment_of(const std::string& backend);

/// Replaces this process with an interpreter that loads the request's adapter and goes on serving. Returns
/// only to say why it cannot.
Reply become_python(const Request& request, Pipes pipes);

}  // namespace opsmith::worker
