{-# LANGUAGE CPP #-}
-- | The mean of a long list, with a space leak when compiled with -DLEAK.
--
-- > ghc -O -g -DLEAK Mean.hs && evtool record --rts "-hT -i0.02" ./Mean && evtool heap
module Main (main) where

import qualified Data.List as List

-- | A running count and sum. With lazy fields, each step leaves two thunks behind.
#ifdef LEAK
data Running = Running Int Double
#else
data Running = Running !Int !Double
#endif

step :: Running -> Double -> Running
step (Running count total) x = Running (count + 1) (total + sqrt x)
{-# NOINLINE step #-}

mean :: [Double] -> Double
mean xs = case List.foldl' step (Running 0 0) xs of
  Running count total -> total / fromIntegral count

main :: IO ()
main = print (mean (map fromIntegral [1 .. 3000000 :: Int]))
