// The kinds of Error that have an exit status of their own.
#pragma once

#include "evtool/error.hpp"

namespace evtool {

// Whoever reads our output has stopped, as `head` does. It is no failure.
class ClosedPipe : public Error {
 public:
  ClosedPipe() : Error("the reader of the output has gone") {}
};

// The command line asks for something impossible.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace evtool
