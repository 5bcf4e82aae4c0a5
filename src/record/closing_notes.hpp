// What the recorder tells the user once a recording is over, from its totals.
#pragma once

#include "record/process/process_tree.hpp"

namespace evtool::record {

void add_closing_notes(Context& context, const ProcessTree& processes);

// Marks them in the log too.
void note_running_processes(LogSeries& log, const std::vector<RecordedProcess*>& running);

}  // namespace evtool::record
