{-# LANGUAGE BangPatterns #-}
-- Programs that have a fault, and near misses that do not. The argument picks one; test_explain.py has the answers.
module Main (main) where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.Bits
import qualified Data.ByteString as B
import qualified Data.ByteString.Short as Short
import Data.IORef
import qualified Data.IntMap.Strict as M
import Data.List
import qualified Data.Map.Lazy as Lazy
import Foreign.C
import Foreign.StablePtr
import GHC.Clock
import GHC.Conc hiding (withMVar)
import System.Environment
import System.IO
import System.Mem

foreign import ccall unsafe "usleep" unsafeSleep :: CUInt -> IO CInt
foreign import ccall safe "usleep" safeSleep :: CUInt -> IO CInt
-- The timer of a runtime without threads would cut usleep short.
foreign import ccall safe "system" safeCommand :: CString -> IO CInt

-- Allocates, and keeps nothing.
{-# NOINLINE churn #-}
churn :: Int -> IO ()
churn n = void (evaluate (length (show (product [toInteger n .. toInteger n + 200]))))

-- Never allocates, so its thread cannot be stopped.
{-# NOINLINE spin #-}
spin :: Int -> Int -> Int
spin 0 !a = a
spin n !a = spin (n - 1) ((a * 31) `xor` n)

{-# NOINLINE fib #-}
fib :: Int -> Integer
fib n = if n < 2 then 1 else fib (n - 1) + fib (n - 2)

{-# NOINLINE table #-}
table :: Int -> M.IntMap Int
table n = M.fromDistinctAscList [(i, i * 3) | i <- [1 .. n]]

{-# NOINLINE scatter #-}
scatter :: Int -> Int -> M.IntMap Int
scatter size steps = foldl' (\m i -> M.insert (i * 7919 `mod` size) i m) M.empty [1 .. steps]

-- Each list lives long enough to be copied, and then dies.
{-# NOINLINE batch #-}
batch :: Int -> Int -> Int
batch size k = let xs = reverse [k .. k + size] in foldl' (+) 0 xs

{-# NOINLINE lookUp #-}
lookUp :: [String] -> Int -> Int
lookUp known k = length (filter (`elem` known) (map show [k .. k + 300]))

{-# NOINLINE first #-}
{-# NOINLINE second #-}
{-# NOINLINE third #-}
{-# NOINLINE fourth #-}
{-# NOINLINE fifth #-}
first, second, third, fourth, fifth :: Int -> Int
first k = foldl' (+) 1 (reverse [k .. k + 60000])
second k = foldl' (+) 2 (reverse [k .. k + 60000])
third k = foldl' (+) 3 (reverse [k .. k + 60000])
fourth k = foldl' (+) 4 (reverse [k .. k + 60000])
fifth k = foldl' (+) 5 (reverse [k .. k + 60000])

{-# NOINLINE query #-}
query :: IO ()
query = safeSleep 100000 >>= print

{-# NOINLINE underLock #-}
underLock :: MVar () -> IO () -> IO ()
underLock lock action = withMVar lock (const action) >> yield

{-# NOINLINE lockBoth #-}
lockBoth :: MVar () -> MVar () -> IO ()
lockBoth a b = withMVar a $ \_ -> threadDelay 100000 >> withMVar b print

{-# NOINLINE times #-}
times :: Int -> (Int -> IO a) -> IO ()
times n action = forM_ [1 .. n] action

during :: Double -> (Int -> IO a) -> IO ()
during seconds action = getMonotonicTime >>= \start ->
  let go i = action i >> getMonotonicTime >>= \now -> when (now - start < seconds) (go (i + 1)) in go 1

holding :: Int -> IO () -> IO ()
holding size action = evaluate (table size) >>= newStablePtr >> action

start :: (IO () -> IO ThreadId) -> String -> IO () -> IO (IO ())
start fork name action = do
  done <- newEmptyMVar
  thread <- fork (action `finally` putMVar done ())
  labelThread thread name
  _ <- newStablePtr thread -- Or the RTS would end a deadlock with an exception.
  pure (takeMVar done)

together :: Int -> (Int -> IO ()) -> IO ()
together n action = mapM (\i -> start forkIO ("worker " ++ show i) (action i)) [1 .. n] >>= sequence_

besideWorker, besideHeartbeat :: IO () -> IO ()
besideWorker action = start (forkOn 0) "worker" (during 60 churn) >> join (start (forkOn 1) "culprit" action)
besideHeartbeat action =
  start forkIO "heartbeat" (forever (threadDelay 10000)) >> threadDelay 100000
    >> join (start forkIO "culprit" action) >> threadDelay 50000

-- Keeps every nth of many small strings.
keepEvery :: Int -> Int -> (B.ByteString -> a) -> IO ()
keepEvery n count convert = do
  kept <- newIORef []
  times count $ \i -> do
    value <- evaluate (convert (B.replicate 24 (fromIntegral i)))
    when (i `mod` n == 0) (modifyIORef' kept (value :))
  performGC >> threadDelay 100000 >> readIORef kept >>= print . length

-- Gives snapshots time to see the value before it is used.
shown :: Show b => (a -> b) -> IORef a -> IO ()
shown use ref = performGC >> threadDelay 100000 >> readIORef ref >>= print . use

hang :: [IO ()] -> IO ()
hang actions = mapM_ (start forkIO "locker") actions >> threadDelay 500000 >> putStrLn "ready" >> threadDelay 60000000

sparks :: (Integer -> Integer -> Integer) -> IO ()
sparks combine = print (foldl' (\total n -> combine (fib (17 + n `mod` 2)) total) 0 [1 .. 3000 :: Int])

{-# NOINLINE spark #-}
spark :: a -> ()
spark x = x `par` ()

parallelFib :: Int -> Integer
parallelFib n | n < 22 = fib n
              | otherwise = let a = parallelFib (n - 1); b = parallelFib (n - 2) in a `par` (b `pseq` a + b)

exam :: String -> IO ()
exam name = case name of
  "lazy-counter" -> newIORef (0 :: Integer) >>= \r -> times 1500000 (\i -> modifyIORef r (+ toInteger i)) >> shown id r
  "strict-counter" -> newIORef (0 :: Integer) >>= \r -> times 1500000 (\i -> modifyIORef' r (+ toInteger i)) >> shown id r
  "lazy-map" -> newIORef Lazy.empty >>= \r ->
    times 1500000 (\i -> modifyIORef' r (Lazy.insertWith (+) (i `mod` 100) (toInteger i))) >> shown sum r
  "growing-list" -> newIORef [] >>= \r -> times 2500000 (\ !i -> modifyIORef' r (i :)) >> shown length r
  "growing-map" -> print (M.size (table 2000000))
  "sparse-strings" -> keepEvery 100 1000000 id
  "sparse-slices" -> keepEvery 60 600000 (B.take 3)
  "dense-strings" -> keepEvery 1 400000 id
  "short-strings" -> keepEvery 100 1000000 Short.toShort
  "unsafe-call-beside-worker" -> besideWorker (replicateM_ 4 (unsafeSleep 200000 >> yield))
  "spin-beside-worker" -> besideWorker (times 2 (\i -> evaluate (spin 300000000 i) >> yield))
  "safe-call-beside-worker" -> besideWorker (replicateM_ 4 (safeSleep 200000))
  "unsafe-call-alone" -> replicateM_ 4 (unsafeSleep 200000)
  "scatter" -> print (M.size (scatter 300000 900000))
  "batches" -> times 400 (evaluate . batch 60000)
  "large-batches" -> times 12 (evaluate . batch 600000)
  "churn" -> during 0.5 churn
  "timer" -> holding 700000 (times 6 (\_ -> threadDelay 500000))
  "rare-requests" -> holding 700000 (newChan >>= \c -> forkIO (forever (readChan c >>= churn)) >> times 6 (\i -> writeChan c i >> threadDelay 500000))
  "busy-timer" -> holding 700000 (times 100 (\i -> churn i >> threadDelay 10000))
  "small-timer" -> times 4 (\_ -> threadDelay 400000)
  "gc-each-step" -> holding 200000 (times 40 (\i -> churn i >> performGC))
  "gc-in-thread" -> holding 200000 (forkIO (forever (threadDelay 30000 >> performMajorGC)) >> during 1 churn)
  "gc-once" -> holding 200000 (performGC >> during 0.5 churn)
  "slow-lock" -> newMVar () >>= \lock -> together 8 (\_ -> replicateM_ 20 (underLock lock (threadDelay 4000)))
  "lock-over-call" -> newQSem 1 >>= \sem -> together 6 (\_ -> replicateM_ 20 (bracket_ (waitQSem sem) (signalQSem sem) (safeSleep 5000)))
  "sleepers" -> together 8 (\_ -> replicateM_ 60 (threadDelay 10000))
  "brief-lock" -> newMVar () >>= \lock -> together 8 (\i -> replicateM_ 60 (underLock lock (churn i) >> threadDelay 10000))
  "idle-pool" -> newChan >>= \c -> replicateM_ 8 (forkIO (forever (readChan c >>= churn))) >> times 100 (\i -> writeChan c i >> threadDelay 5000)
  "spin-beside-heartbeat" -> besideHeartbeat (void (evaluate (spin 700000000 1)))
  "unsafe-call-beside-heartbeat" -> besideHeartbeat (void (unsafeSleep 900000))
  "safe-call-beside-heartbeat" -> besideHeartbeat (void (withCString "sleep 0.9" safeCommand))
  "work-beside-heartbeat" -> besideHeartbeat (during 0.7 churn)
  "spin-alone" -> print (spin 400000000 1)
  "forgotten-helpers" -> during 0.5 (\i -> newTVarIO False >>= \t -> start forkIO ("helper " ++ show i) (atomically (readTVar t >>= (`unless` retry))) >> churn i >> yield)
  "forgotten-timers" -> times 300 (\_ -> forkIO (forever (threadDelay 50000000)) >> threadDelay 1000)
  "finished-helpers" -> during 0.5 (join . start forkIO "helper" . churn)
  "large-pool" -> newEmptyMVar >>= \jobs -> replicateM_ 300 (forkIO (forever (takeMVar jobs >>= churn))) >> during 1 (putMVar jobs)
  "fizzling-sparks" -> sparks (\x total -> x `par` (x `pseq` x + total))
  "dud-sparks" -> times 3000 (\i -> evaluate (fib (15 + i `mod` 2)) >>= evaluate . spark)
  "parallel-fib" -> print (parallelFib 36)
  "fib" -> print (fib 35)
  "lookups" -> let known = map show [1 .. 2000 :: Int] in times 60 (evaluate . lookUp known . (+ 5000))
  "five-functions" -> times 80 (\i -> mapM_ (\f -> evaluate (f i)) [first, second, third, fourth, fifth])
  "queries" -> times 8 (\i -> query >> churn i)
  "two-locks" -> replicateM 2 (newMVar ()) >>= \[a, b] -> hang [lockBoth a b, lockBoth b a]
  "three-locks" -> replicateM 3 (newMVar ()) >>= \[a, b, c] -> hang [lockBoth a b, lockBoth b c, lockBoth c a]
  "locks-in-order" -> replicateM 2 (newMVar ()) >>= \[a, b] -> hang [lockBoth a b, lockBoth a b]
  "held-lock" -> newMVar () >>= \a -> hang [underLock a (threadDelay 60000000), underLock a (pure ())]
  _ -> fail ("no such case: " ++ name)

main :: IO ()
main = hSetBuffering stdout LineBuffering >> getArgs >>= mapM_ exam
