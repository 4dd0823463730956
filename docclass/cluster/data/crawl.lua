-- The state of one crawl. Redis runs each action as a whole, so a killed worker leaves none half done.
-- A task is "SITE URL". Actions are repeated after a lost reply, so repeating one must do no harm.
--
--   meta        began, active, ended, leaving, done, total, and pages:SITE
--   workers     each worker, scored by the time at which it counts as dead
--   heights     the best height of each task found
--   lanes       the hosts with something in queue:HOST, where tasks are scored by priority
--   ready       the workers that have seen the end
--   held:W      the tasks that worker W has taken and not finished
--   claims      who has read each document; claimed:W lists those that W has not finished
--   links       what a finished task leads to, if it may yet be found higher up
--   journal:W   what W has found, until its feeds and senders have confirmed it
--   orphans     the journals of workers that left without that
--   homes       where starts have redirected to
--   serious     the problems that make the crawl incomplete

local prefix, me, action, given = KEYS[1], ARGV[1], ARGV[2], cjson.decode(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
-- The lane of tasks that are queued for a second time.
local AGAIN = ''

local function call(command, name, ...)
  return redis.call(command, prefix .. name, ...)
end

local function enqueue(task, lane, priority)
  call('ZADD', 'queue:' .. lane, -priority, task)
  call('SADD', 'lanes', lane)
end

local function height_of(task)
  return tonumber(call('HGET', 'heights', task))
end

local function raise(task, height)
  if height > (height_of(task) or -1) then
    call('HSET', 'heights', task, height)
    if call('HEXISTS', 'links', task) == 1 then enqueue(task, AGAIN, 0) end
  end
end

local function give_back(worker)
  for _, task in ipairs(call('SMEMBERS', 'claimed:' .. worker)) do
    call('HDEL', 'claims', task)
    enqueue(task, AGAIN, 0)
  end
  for _, task in ipairs(call('SMEMBERS', 'held:' .. worker)) do enqueue(task, AGAIN, 0) end
  call('DEL', 'claimed:' .. worker)
  call('DEL', 'held:' .. worker)
end

local function move(from, to, names)
  for _, name in ipairs(names) do
    call('HSET', to, name, call('HGET', from, name))
    call('HDEL', from, name)
  end
end

local function retire(worker)
  give_back(worker)
  move('journal:' .. worker, 'orphans', call('HKEYS', 'journal:' .. worker))
  call('ZREM', 'workers', worker)
  call('SREM', 'ready', worker)
end

local function retire_the_dead()
  local dead = call('ZRANGEBYSCORE', 'workers', '-inf', now)
  for _, worker in ipairs(dead) do retire(worker) end
  return #dead
end

-- Answers that nobody has confirmed stay for the next crawl.
local function clear()
  for _, lane in ipairs(call('SMEMBERS', 'lanes')) do call('UNLINK', 'queue:' .. lane) end
  for _, name in ipairs({'meta', 'heights', 'lanes', 'claims', 'links', 'homes', 'serious'}) do
    call('UNLINK', name)
  end
  for _, name in ipairs(call('HKEYS', 'orphans')) do
    if name:find('^problem') then call('HDEL', 'orphans', name) end
  end
end

local function has_ended()
  return call('HEXISTS', 'meta', 'ended') == 1
end

local function is_worked_on()
  for _, worker in ipairs(call('ZRANGE', 'workers', 0, -1)) do
    if call('EXISTS', 'held:' .. worker) == 1 then return true end
  end
  return call('EXISTS', 'lanes') == 1
end

local actions = {}

-- A source that remembers belongs to one crawl at a time.
function actions.join()
  for _, source in ipairs(given.sources) do
    local crawl = redis.call('GET', source) or prefix
    if crawl ~= prefix and redis.call('ZCOUNT', crawl .. 'workers', now, '+inf') > 0 then
      return {is_busy = true}
    end
  end
  for _, source in ipairs(given.sources) do redis.call('SET', source, prefix) end
  retire_the_dead()
  local others = call('ZCARD', 'workers')
  local active = tonumber(call('HGET', 'meta', 'active')) or 0
  if others == 0 and (has_ended() or now - active > given.resume_within) then clear() end
  local is_new = call('HSETNX', 'meta', 'began', now) == 1
  actions.beat()
  return {is_new = is_new, others = others}
end

function actions.beat()
  call('ZADD', 'workers', now + given.timeout, me)
  call('HSET', 'meta', 'active', now)
end

-- Returns whether a page was refused for `most`.
function actions.offer()
  local pages, is_full = 'pages:' .. given.site, false
  for _, each in ipairs(given.tasks) do
    local task, height, lane, priority = unpack(each)
    if height_of(task) then
      raise(task, height)
    elseif (tonumber(call('HGET', 'meta', pages)) or 0) >= given.most then
      is_full = true
    elseif not has_ended() then
      call('HSET', 'heights', task, height)
      call('HINCRBY', 'meta', pages, 1)
      call('HINCRBY', 'meta', 'total', 1)
      enqueue(task, lane, priority)
    end
  end
  return is_full
end

-- `room` says how many more tasks of a lane the worker wants; of any other lane it wants one.
function actions.take()
  local reply = {tasks = {}, dead = retire_the_dead(), homes = call('SMEMBERS', 'homes')}
  if given.is_idle then give_back(me) end
  for _, lane in ipairs(call('SRANDMEMBER', 'lanes', 1000)) do
    local count = math.min(given.room[lane] or 1, given.most - #reply.tasks)
    if count > 0 then
      local popped = call('ZPOPMIN', 'queue:' .. lane, count)
      for i = 1, #popped, 2 do
        local task = popped[i]
        call('SADD', 'held:' .. me, task)
        table.insert(reply.tasks, {task, height_of(task), -popped[i + 1], call('HGET', 'links', task)})
      end
      if call('EXISTS', 'queue:' .. lane) == 0 then call('SREM', 'lanes', lane) end
    end
  end
  -- Nobody leaves while another is silent. Then they leave one at a time, so that the next can
  -- stand in for one that dies on its way out.
  if given.is_idle and not is_worked_on() then
    call('HSET', 'meta', 'ended', now)
    call('SADD', 'ready', me)
    local leaving, workers = call('HGET', 'meta', 'leaving'), call('ZCARD', 'workers')
    local is_free = not leaving or leaving == me or not call('ZSCORE', 'workers', leaving)
    reply.may_leave, reply.is_last = is_free and call('SCARD', 'ready') == workers, workers == 1
    if reply.may_leave then call('HSET', 'meta', 'leaving', me) end
  end
  reply.done, reply.total = unpack(call('HMGET', 'meta', 'done', 'total'))
  return reply
end

function actions.is_claimed()
  return call('HEXISTS', 'claims', given.task) == 1
end

function actions.claim()
  if call('HSETNX', 'claims', given.task, me) == 1 then call('SADD', 'claimed:' .. me, given.task) end
  return call('SISMEMBER', 'claimed:' .. me, given.task) == 1
end

-- Returns the target's best height.
function actions.redirect()
  raise(given.task, given.height)
  if given.is_home then call('SADD', 'homes', given.task) end
  return height_of(given.task)
end

function actions.finish()
  for _, each in ipairs(given.followed) do
    local task, height, links = unpack(each)
    call('HSET', 'links', task, links)
    if height_of(task) > height then enqueue(task, AGAIN, 0) end
  end
  if given.read then call('SREM', 'claimed:' .. me, given.read) end
  if call('SREM', 'held:' .. me, given.task) == 1 and given.counts then
    call('HINCRBY', 'meta', 'done', 1)
  end
end

function actions.journal()
  call('HSET', 'journal:' .. me, given.name, given.entry)
  call('HDEL', 'orphans', given.name)
  if given.is_serious then call('HSET', 'serious', given.name, given.entry) end
end

function actions.orphans()
  return call('HRANDFIELD', 'orphans', 100, 'WITHVALUES')
end

function actions.adopt()
  if call('HEXISTS', 'orphans', given.name) == 1 then move('orphans', 'journal:' .. me, {given.name}) end
end

function actions.serious()
  return call('HVALS', 'serious')
end

function actions.confirm()
  call('UNLINK', 'journal:' .. me)
end

function actions.leave()
  retire(me)
  if has_ended() and call('ZCARD', 'workers') == 0 then clear() end
end

-- A host's turn is shared by all crawls on this Redis. Returns the milliseconds left to wait for
-- it, and of those, how many the host itself has asked for.
function actions.take_turn()
  local host = given.host
  local holder, crawl, last, paused =
    unpack(redis.call('HMGET', host, 'holder', 'crawl', 'last', 'paused'))
  last, paused = tonumber(last) or 0, math.max(0, (tonumber(paused) or 0) - now)
  if holder and holder ~= me and given.delay > 0 then
    if (tonumber(redis.call('ZSCORE', crawl .. 'workers', holder)) or 0) > now then
      return {math.max(given.delay, paused), paused}
    end
    last = now
    redis.call('HSET', host, 'last', last)
    redis.call('HDEL', host, 'holder')
  end
  local left = math.max(given.delay > 0 and last + given.delay - now or 0, paused)
  if left == 0 and given.delay > 0 then
    redis.call('HSET', host, 'holder', me, 'crawl', prefix)
    redis.call('EXPIRE', host, 86400)
  end
  return {left, paused}
end

function actions.end_turn()
  local host = given.host
  local holder, paused = unpack(redis.call('HMGET', host, 'holder', 'paused'))
  if holder == me then redis.call('HDEL', host, 'holder') end
  -- `now` is rounded down, and the delay is a floor.
  redis.call('HSET', host, 'last', now + 1, 'paused', math.max(tonumber(paused) or 0, now + given.pause))
  redis.call('EXPIRE', host, 86400)
end

-- Others have taken over from a worker that was silent for too long. It must change nothing more.
if action ~= 'join' and action ~= 'leave' and not call('ZSCORE', 'workers', me) then return false end
return cjson.encode(actions[action]() or false)
