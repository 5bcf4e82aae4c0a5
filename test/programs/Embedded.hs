-- Haskell code for a C program to call.
module Embedded where

import qualified Data.Map as Map

foreign export ccall embeddedWork :: Int -> IO Int

embeddedWork :: Int -> IO Int
embeddedWork n = return $! Map.size (foldr (\i -> Map.insert (i * 7919 `mod` 10007) i) Map.empty [1 .. n])
