-- | Eight workers that do their work while they hold a shared lock. Give the argument
-- "outside" to do it before taking the lock.
--
-- > ghc -O -g -threaded Convoy.hs && evtool record --rts -N2 ./Convoy && evtool threads
module Main (main) where

import Control.Concurrent
import Control.Exception (bracket_, evaluate)
import Control.Monad
import Debug.Trace (traceEventIO)
import GHC.Conc (labelThread)
import System.Environment (getArgs)

price :: Int -> Int
price order = length (concatMap show [order .. order + 3000])
{-# NOINLINE price #-}

-- | evtool pairs these messages into spans.
spanned :: String -> IO a -> IO a
spanned name = bracket_ (traceEventIO ("START " ++ name)) (traceEventIO ("STOP " ++ name))

book :: Bool -> MVar Int -> Int -> IO ()
book outside ledger order = spanned "order" $ do
  let amount = price order
  when outside (void (evaluate amount))
  modifyMVar_ ledger (\total -> spanned "locked" (evaluate (total + amount)))

main :: IO ()
main = do
  outside <- (== ["outside"]) <$> getArgs
  ledger <- newMVar 0
  finished <- forM [1 .. 8] $ \worker -> do
    done <- newEmptyMVar
    thread <- forkOn worker (mapM_ (book outside ledger) [1 .. 600] >> putMVar done ())
    labelThread thread ("worker " ++ show worker)
    pure done
  mapM_ takeMVar finished
  readMVar ledger >>= print
