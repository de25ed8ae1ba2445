// Times the game.js in the current folder against @colyseus/schema, on one recorded game.
// A round is the whole game, so that it pays for its garbage, and is timed by the processor.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { Encoder, Reflection, schema, t } from "@colyseus/schema";

const { WorldReceiver } = await import(pathToFileURL("game.js"));
const { ranges, snapshots, packets, rounds } = JSON.parse(readFileSync(0, "utf-8"));

function tightest([lo, hi]) {
  const fits = (bits) => (lo < 0 ? Math.max(-lo, hi + 1) <= 2 ** (bits - 1) : hi < 2 ** bits);
  return t[`${lo < 0 ? "int" : "uint"}${[8, 16, 32].find(fits)}`]();
}

const names = ranges.map((_, i) => `f${i}`);
const fields = Object.fromEntries(ranges.map((range, i) => [names[i], tightest(range)]));
const Entity = schema(fields, "Entity");
const State = schema({ entities: t.map(Entity) }, "State");

function colyseusPackets() {
  Encoder.BUFFER_SIZE = 1 << 20;
  const state = new State();
  const encoder = new Encoder(state);
  return snapshots.map(([ids, rows]) => {
    const keys = ids.map(String);
    for (const key of [...state.entities.keys()]) {
      if (!keys.includes(key)) state.entities.delete(key);
    }
    keys.forEach((key, i) => {
      if (!state.entities.has(key)) state.entities.set(key, new Entity());
      const entity = state.entities.get(key);
      // A field that has only ever been 0 is left unset, so that a spawn does not send it.
      names.forEach((name, column) => {
        if ((entity[name] ?? 0) !== rows[i][column]) entity[name] = rows[i][column];
      });
    });
    const packet = Uint8Array.from(encoder.encode());
    encoder.discardChanges();
    return packet;
  });
}

// Colyseus has no callbacks here, so it changes its entities in place and reports nothing. Its
// client gets its classes by reflection, which decodes faster than the declared ones do.
const reflection = Reflection.encode(new Encoder(new State()));
const contenders = [
  {
    name: "Tightwire",
    packets: packets.map((hex) => Uint8Array.from(Buffer.from(hex, "hex"))),
    connect: () => new WorldReceiver(),
    receive: (receiver, packet) => receiver.apply(packet),
    world: (receiver) => receiver.world,
    values: (entity) => Object.values(entity),
  },
  {
    name: "@colyseus/schema",
    packets: colyseusPackets(),
    connect: () => Reflection.decode(reflection),
    receive: (decoder, packet) => decoder.decode(packet),
    world: (decoder) => decoder.state.entities,
    values: (entity) => names.map((name) => entity[name] ?? 0),
  },
];

for (const { packets, connect, receive, world, values } of contenders) {
  const client = connect();
  snapshots.forEach(([ids, rows], i) => {
    receive(client, packets[i]);
    const got = Array.from(world(client), ([id, entity]) => [Number(id), values(entity)]);
    const wanted = ids.map((id, row) => [id, rows[row]]);
    assert.equal(JSON.stringify(got.sort(([a], [b]) => a - b)), JSON.stringify(wanted));
  });
}
// The collector would otherwise spend each round's time on these.
snapshots.length = 0;

const times = contenders.map(() => []);
for (let round = 0; round < rounds; round++) {
  contenders.forEach((contender, i) => {
    const { packets, connect, receive } = contender;
    const client = connect();
    const start = process.cpuUsage();
    // Each result is kept, so that the compiler cannot leave out the making of it.
    for (const packet of packets) contender.result = receive(client, packet);
    const { user, system } = process.cpuUsage(start);
    // A clock that is too coarse for a quick run must not give a time of 0.
    times[i].push(Math.max(user + system, 1) / 1e6 / packets.length);
  });
}

const scores = contenders.map(({ name, packets }, i) => {
  const bytes = packets.reduce((sum, packet) => sum + packet.length, 0);
  return [name, times[i], bytes / packets.length];
});
console.log(JSON.stringify(scores));
