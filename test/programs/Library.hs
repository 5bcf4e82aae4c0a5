-- The second module of Names.hs.
module Library (Shape (..), Ring (..), mix, power) where

class Shape a where
  area :: a -> Int
  perimeter :: a -> Int
  perimeter shape = walk 0 (area shape `rem` 1 + 9000000)
    where
      walk acc 0 = acc
      walk acc k = acc `seq` walk (acc + k `rem` 11) (k - 1)
  {-# NOINLINE perimeter #-}

newtype Ring = Ring Int

instance Shape Ring where
  area (Ring n) = sum [k `rem` 13 | k <- [1 .. n]]
  {-# NOINLINE area #-}

{-# INLINE mix #-}
mix :: Int -> Int -> Int
mix a k = (a * 31 + k) `rem` 1000003

{-# INLINABLE power #-}
power :: Integral a => a -> a -> a
power acc 0 = acc
power acc k = acc `seq` power ((acc * 3 + k) `rem` 1000003) (k - 1)
