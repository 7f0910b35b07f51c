-- State changes: 200 sentries hear noises, and patrol, search or attack. A state is a table.
local floor = math.floor
local seed = 0

local function roll(range)
  seed = (seed * 1101 + 12345) % 0x100000
  return floor(seed / 256) % range
end

local patrolling, searching, attacking = {}, {}, {}

local function go_to_state(self, state)
  if self.state.leave then self.state.leave(self) end
  self.state = state
  if state.enter then state.enter(self) end
end

function patrolling:hear(loudness)
  self.laps = self.laps + 1
  if loudness > 10 then go_to_state(self, searching) end
end

function searching:enter() self.patience = 3 end

function searching:hear(loudness)
  self.patience = self.patience - 1
  if loudness > 11 then
    go_to_state(self, attacking)
  elseif self.patience == 0 then
    go_to_state(self, patrolling)
  end
end

function attacking:enter() self.alarm = self.alarm + 1 end
function attacking:leave() self.laps = 0 end

function attacking:hear(loudness)
  self.shots = self.shots + loudness
  if loudness < 5 then go_to_state(self, searching) end
end

local sentries = {}
for i = 1, 200 do
  sentries[i] = { state = patrolling, alarm = 0, patience = 0, shots = 0, laps = 0 }
end

local checksum = 0
for _ = 1, 200 do
  for _ = 1, 100 do
    for i = 1, #sentries do
      local sentry = sentries[i]
      sentry.state.hear(sentry, roll(16))
    end
  end
  for _, sentry in ipairs(sentries) do
    checksum = (checksum * 31 + sentry.alarm + sentry.shots + sentry.laps) % 0x1000000
  end
end
print(checksum)
