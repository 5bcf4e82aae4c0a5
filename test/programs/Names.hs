{-# LANGUAGE BangPatterns #-}
-- Runs one function after another, each in a span named after it. So the span says which function
-- a sample in these modules belongs to, whatever the optimiser made of it.
module Main (main) where

import Control.Exception (evaluate)
import Control.Monad (forM_)
import Data.IORef
import Data.List (foldl', sortBy)
import qualified Data.Map.Strict as Map
import Data.Ord (comparing)
import Debug.Trace (traceEventIO)
import Library

{-# NOINLINE localLoop #-}
localLoop :: Int -> Int
localLoop = go 0
  where
    go !a 0 = a
    go !a k = go (a * 31 + k `rem` 7) (k - 1)

{-# NOINLINE fused' #-}
fused' :: Int -> Int
fused' n = length (filter (\k -> k `rem` 7 == 3) (map (* 3) [1 .. n]))

{-# NOINLINE (<+>) #-}
(<+>) :: Int -> Int -> Int
0 <+> b = b
a <+> b = (a - 1) <+> ((a + b) `rem` 1009)

{-# NOINLINE snake_case #-}
snake_case :: Int -> Int
snake_case n = foldl' (+) 0 (reverse (zipWith (\a b -> a * b `rem` 17) [1 .. n] (cycle [3, 5, 7])))

{-# NOINLINE thunks #-}
thunks :: Int -> Int
thunks n = sum [sum (map snd (sortBy (comparing fst) [(k * j `rem` 101, k) | k <- [1 .. 100]])) | j <- [1 .. n]]

{-# NOINLINE monadic #-}
monadic :: Int -> IO Int
monadic n = do
  total <- newIORef 0
  forM_ [1 .. n] $ \k -> modifyIORef' total (\t -> (t + k) `rem` 1009)
  readIORef total

{-# NOINLINE table #-}
table :: Int
table = sum [k `rem` 19 | k <- [1 .. 12000000]]

{-# NOINLINE inlining #-}
inlining :: Int -> Int
inlining n = foldl' mix 0 [1 .. n]

{-# NOINLINE specialising #-}
specialising :: Int -> Int
specialising = power 1

{-# NOINLINE counting #-}
counting :: Int -> Int
counting n = Map.size (foldl' (\m k -> Map.insertWith (+) (k `rem` 1021) (1 :: Int) m) Map.empty [1 .. n])

data Tree = Leaf | Node Tree Int Tree deriving (Eq)

{-# NOINLINE grow #-}
grow :: Int -> Tree
grow 0 = Leaf
grow depth = let child = grow (depth - 1) in Node child depth child

{-# NOINLINE during #-}
during :: String -> IO a -> IO ()
during name action = traceEventIO ("START " ++ name) >> action >> traceEventIO ("STOP " ++ name)

main :: IO ()
main = do
  during "localLoop" (evaluate (localLoop 20000000))
  during "fused'" (evaluate (fused' 20000000))
  during "<+>" (evaluate (10000000 <+> 1))
  during "snake_case" (evaluate (snake_case 1500000))
  during "thunks" (evaluate (thunks 10000))
  during "monadic" (monadic 10000000)
  during "table" (evaluate table)
  during "inlining" (evaluate (inlining 10000000))
  during "specialising" (evaluate (specialising 10000000))
  during "counting" (evaluate (counting 1000000))
  during "area" (evaluate (area (Ring 20000000)))
  during "perimeter" (evaluate (perimeter (Ring 1)))
  during "derived" (evaluate (grow 24 == grow 24))
