-- Spread ROUNDS +RTS -N256 -l. Every capability writes events for the whole run.
module Main (main) where

import Control.Concurrent
import Control.Monad
import Debug.Trace
import System.Environment

main :: IO ()
main = do
  [rounds] <- map read <$> getArgs
  capabilities <- getNumCapabilities
  finished <- forM [1 .. capabilities] $ \capability -> do
    done <- newEmptyMVar
    _ <- forkOn capability (replicateM_ rounds (traceEventIO "tick" >> yield) >> putMVar done ())
    pure done
  mapM_ takeMVar finished
