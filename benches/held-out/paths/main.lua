-- A grid and a queue: breadth-first searches of a map whose walls change.
local floor = math.floor
local seed = 0

local function roll(range)
  seed = (seed * 1101 + 12345) % 0x100000
  return floor(seed / 256) % range
end

local SIDE = 64
local walls, steps, queue = {}, {}, {}

local function is_open(x, y)
  return x >= 0 and x < SIDE and y >= 0 and y < SIDE and not walls[y * SIDE + x + 1]
end

local function visit(x, y, distance)
  if not is_open(x, y) or steps[y * SIDE + x + 1] >= 0 then return end
  steps[y * SIDE + x + 1] = distance
  queue[#queue + 1] = { x = x, y = y }
end

local function flood(x, y)
  for i = 1, SIDE * SIDE do steps[i] = -1 end
  queue = {}
  visit(x, y, 0)
  local total = 0
  for _, here in ipairs(queue) do
    local distance = steps[here.y * SIDE + here.x + 1] + 1
    total = total + distance
    visit(here.x + 1, here.y, distance)
    visit(here.x - 1, here.y, distance)
    visit(here.x, here.y + 1, distance)
    visit(here.x, here.y - 1, distance)
  end
  return total
end

local checksum = 0
for _ = 1, 120 do
  for i = 1, SIDE * SIDE do walls[i] = roll(4) == 0 end
  for i = 0, 7 do checksum = (checksum * 31 + flood(8 * i, 32)) % 0x1000000 end
end
print(checksum)
