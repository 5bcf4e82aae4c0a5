-- | Counts the words of a made-up text, and the primes among the counts.
--
-- > ghc -O -g WordFreq.hs && evtool record ./WordFreq && evtool explain
module Main (main) where

import Data.Char (chr, ord)
import qualified Data.List as List
import qualified Data.Map.Strict as Map

-- | A deterministic word for each number, from a vocabulary of 60,000.
wordOf :: Int -> String
wordOf n = spell ((n * n + 7 * n) `mod` 60013)
  where
    spell 0 = ""
    spell k = chr (ord 'a' + k `mod` 26) : spell (k `div` 26)
{-# NOINLINE wordOf #-}

frequencies :: [String] -> Map.Map String Int
frequencies = List.foldl' (\seen word -> Map.insertWith (+) word 1 seen) Map.empty
{-# NOINLINE frequencies #-}

isPrime' :: Int -> Bool
isPrime' n = n > 1 && all (\d -> n `rem` d /= 0) [2 .. n `div` 2]

countPrimes :: [Int] -> Int
countPrimes = length . filter isPrime'
{-# NOINLINE countPrimes #-}

main :: IO ()
main = do
  let table = frequencies (map wordOf [1 .. 1000000])
  putStrLn ("words: " ++ show (Map.size table))
  putStrLn ("primes: " ++ show (countPrimes (zipWith (+) [150000 ..] (Map.elems table))))
