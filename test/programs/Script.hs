-- For runghc. The interpreter stops its thread for each call into compiled code.
import Data.List (foldl')

fib :: Int -> Int
fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)

main :: IO ()
main = print (foldl' (\total i -> total + i * i `mod` 7) 0 [1 .. 500000 :: Int]) >> print (fib 29)
