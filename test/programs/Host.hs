-- Host MODE. Runs the C of guest.c beside a Haskell runtime.
import Debug.Trace
import System.Environment
import System.Mem

foreign import ccall fork_twice :: IO ()
foreign import ccall signal_on_own_stack :: IO ()
foreign import ccall start_own_log :: IO ()
foreign import ccall endEventLogging :: IO ()

main :: IO ()
main = do
  [mode] <- getArgs
  case mode of
    "fork" -> fork_twice
    "signal" -> signal_on_own_stack
    "log" -> start_own_log
    _ -> endEventLogging
  traceEventIO "after"
  performGC
