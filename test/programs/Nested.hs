{-# LANGUAGE BangPatterns #-}
-- Each span does its work in thunks or lambdas, which have no symbols. `hidden` has none either, and
-- only `outer` calls it, so its code lies just where that of `outer`'s own thunks does.
module Main (main, lazily, twice, outer) where

import Control.Exception (evaluate)
import Debug.Trace (traceEventIO)

{-# NOINLINE lazily #-}
lazily :: Int -> Maybe Int
lazily n = Just (let go !a k = if k == n then a else go (a * 31 + k `rem` 7) (k + 1) in go 0 0)

{-# NOINLINE twice #-}
twice :: Int -> Maybe (Int -> Maybe Int)
twice n = Just (\m -> Just (let go !a k = if k == n then a else go (a * m + k `rem` 11) (k + 1) in go 0 0))

{-# NOINLINE hidden #-}
hidden :: Int -> Maybe Int
hidden n = Just (let go !a k = if k == n then a else go (a * 37 + k `rem` 13) (k + 1) in go 0 0)

{-# NOINLINE outer #-}
outer :: Int -> Maybe Int
outer n = if n > 0 then hidden (n + 1) else hidden (1 - n)

during :: String -> Maybe Int -> IO ()
during name value = traceEventIO ("START " ++ name) >> mapM_ evaluate value >> traceEventIO ("STOP " ++ name)

main :: IO ()
main = do
  during "lazily" (lazily 30000000)
  during "twice" (twice 30000000 >>= ($ 3))
  during "hidden" (outer 30000000)
