// A function's source with each line's share, beside its optimised Core.
#pragma once

#include "model/profile.hpp"

namespace evtool::analysis {

// What cannot be found is explained in `notes`.
model::Table annotate(const model::Profile& profile, model::Profile::Id id,
                      const std::vector<std::string>& source_dirs, std::vector<std::string>& notes);

}  // namespace evtool::analysis
