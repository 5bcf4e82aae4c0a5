-- A large binary for the benchmark: it links most of GHC.
import GHC

main :: IO ()
main = runGhc Nothing (getSessionDynFlags >>= setSessionDynFlags >> load LoadAllTargets) >> pure ()
