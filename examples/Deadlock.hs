-- Two transfers take the same two locks in opposite orders.
module Main (main, transfer) where

import Control.Concurrent
import Foreign.StablePtr (newStablePtr)
import GHC.Conc (labelThread)

{-# NOINLINE transfer #-}
transfer :: MVar Int -> MVar Int -> IO ()
transfer from to = modifyMVar_ from $ \a -> threadDelay 1000 >> modifyMVar_ to (pure . (+ 1)) >> pure (a - 1)

main :: IO ()
main = do
  checking <- newMVar 100
  savings <- newMVar 100
  -- As in a real server, the accounts stay reachable, so the runtime does not notice the deadlock.
  _ <- newStablePtr (checking, savings)
  forkIO (transfer checking savings) >>= (`labelThread` "to savings")
  forkIO (transfer savings checking) >>= (`labelThread` "to checking")
  threadDelay 600000000
