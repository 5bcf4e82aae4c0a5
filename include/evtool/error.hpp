// The one exception that the library throws: input unreadable or output unwritable.
#pragma once

#include <stdexcept>

namespace evtool {

// The message names the file, the byte offset where there is one, the cause and what to try.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace evtool
