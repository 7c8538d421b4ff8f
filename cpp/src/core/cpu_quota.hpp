// The share of the machine that a container or a batch job may use.
#pragma once

#include <filesystem>
#include <optional>

namespace shapemetric {

/// The tightest CPU quota of this process's Linux control groups, in cores, rounded up.
/// `root` is the folder that holds proc/ and sys/.
std::optional<int> cpu_quota(const std::filesystem::path& root);

}  // namespace shapemetric
