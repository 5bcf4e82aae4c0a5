-- Probe MODE. Small behaviours that recording must not disturb.
module Main (main) where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Debug.Trace
import Foreign (nullPtr, poke)
import GHC.Conc (labelThread)
import System.Environment
import System.Exit
import System.IO
import System.Posix

{-# NOINLINE burn #-}
burn :: Int -> IO ()
burn n = void (evaluate (length (concatMap show [1 .. n])))

main :: IO ()
main = do
  hSetBuffering stdout LineBuffering
  mode : rest <- getArgs
  case mode of
    "echo" -> do
      print rest
      getContents >>= putStr
      hPutStrLn stderr "to stderr"
      exitWith (ExitFailure 7)
    "env" -> mapM_ (lookupEnv >=> print) rest
    "burn" -> traceEventIO "burning" >> burn (read (head rest)) >> putStrLn "done"
    "fork" -> do
      traceEventIO "before"
      child <- forkProcess (traceEventIO "in child" >> burn 1000000)
      void (getProcessStatus True False child)
      traceEventIO "in parent"
    "segv" -> traceEventIO "last words" >> burn 300000 >> poke nullPtr (1 :: Int)
    "overflow" -> traceEventIO "last words" >> let xs = [1 .. 10 ^ (9 :: Int)] :: [Int] in print (sum xs + length xs)
    "grow" -> do
      setNumCapabilities 3
      done <- newEmptyMVar
      void (forkOn 2 (traceEventIO "on a late capability" >> putMVar done ()))
      takeMVar done
      raiseSignal sigKILL
    "fork-and-die" -> do
      child <- forkProcess (traceEventIO "last words" >> raiseSignal sigKILL)
      void (getProcessStatus True False child)
    "count-signals" -> do
      seen <- newMVar (0 :: Int)
      forM_ [sigINT, sigTERM, sigURG] $ \signal -> installHandler signal (Catch (modifyMVar_ seen (pure . succ))) Nothing
      putStrLn "ready"
      burn 6000000
      void getLine
      threadDelay 200000
      readMVar seen >>= print
    -- For each line, logs it, burns some time and answers.
    "serve" -> do
      myThreadId >>= \me -> labelThread me "server"
      putStrLn "ready"
      requests <- lines <$> getContents
      forM_ (zip [0 ..] requests) $ \(i, request) -> traceEventIO request >> burn (1000000 + i) >> putStrLn request
    _ -> fail "unknown mode"
