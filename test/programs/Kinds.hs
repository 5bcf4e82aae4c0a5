{-# LANGUAGE BangPatterns, MagicHash, UnboxedTuples #-}
-- Known answer: each round allocates 32,000 bytes in `thunks` (500 thunks and 500 cells, of 32 bytes each),
-- 16,000 in `largeArray` and 16,000 in `pinnedStrings`. Argument: rounds.
module Main (main, thunks, largeArray, pinnedStrings) where
import GHC.Exts
import GHC.IO (IO (..))
import System.Environment

data Lazy = Lazy Int Lazy Int# | End

{-# NOINLINE thunks #-}
thunks :: Int# -> Int# -> Lazy -> Lazy
thunks 0# _ rest = rest
thunks k n rest = thunks (k -# 1#) n (Lazy (costly k n) rest k)

{-# NOINLINE costly #-}
costly :: Int# -> Int# -> Int
costly a b = I# (a *# b)

{-# NOINLINE largeArray #-}
largeArray :: Int# -> IO Int
largeArray n = IO $ \s -> case newByteArray# n s of (# s', _ #) -> (# s', 0 #)

{-# NOINLINE pinnedStrings #-}
pinnedStrings :: Int# -> IO ()
pinnedStrings 0# = pure ()
pinnedStrings k = IO (\s -> case newPinnedByteArray# 144# s of (# s', _ #) -> (# s', () #)) >> pinnedStrings (k -# 1#)

main :: IO ()
main = do
  [I# rounds] <- map read <$> getArgs
  let go 0# = pure ()
      go n = thunks 500# n End `seq` largeArray 15984# >> pinnedStrings 100# >> go (n -# 1#)
  go rounds
