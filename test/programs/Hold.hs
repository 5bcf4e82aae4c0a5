-- Holds a list of N boxed numbers, says so, and waits. With a second argument it ends instead.
import Control.Concurrent
import Control.Monad
import System.Environment
import System.IO
import System.Mem

main :: IO ()
main = do
  n : rest <- getArgs
  let numbers = [1000 .. 999 + read n] :: [Int]
  sum numbers `seq` performMajorGC
  putStrLn "ready" >> hFlush stdout
  when (null rest) (threadDelay 600000000)
  print (length numbers)
