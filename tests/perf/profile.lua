-- SPDX-License-Identifier: MIT
-- Work for an instrumented Lua. It has no errors or coroutines: uftrace loses track at _longjmp().
local function fib(n)
	return n < 2 and n or fib(n - 1) + fib(n - 2)
end

local words, state = {}, 1
for i = 1, 5000 do
	state = (state * 1103515245 + 12345) % 2147483648
	words[i] = string.format('%x', state)
end
table.sort(words, function(a, b) return a < b end)
local _, found = table.concat(words, ' '):gsub('%d%a', string.upper)

local sum = 0
for i = 1, 1000 do
	sum = sum + load('return ' .. i .. ' * 2')()
end
assert(fib(22) == 17711 and found > 0 and sum == 1001000)
