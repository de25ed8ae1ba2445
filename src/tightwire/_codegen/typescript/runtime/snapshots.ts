import { asBytes, type Data } from "./cursor.js";
import { Entities, type EntityType } from "./entities.js";
import { Inbound, type SnapshotOptions } from "./inbound.js";
import { Layout } from "./layout.js";
import { type SnapshotChanges, View } from "./view.js";

/**
 * Turns a `SnapshotSender`'s packets back into a world, in whatever order they arrive.
 *
 * @example
 * const changes = receiver.apply(data);
 * if (changes) draw(receiver.world);
 * sendToServer(receiver.ack);
 */
export class SnapshotReceiver<T> {
  private readonly view: View<T>;
  private readonly inbound: Inbound<T>;
  /** Null until it is asked for. */
  private staleIds: ReadonlySet<number> | null = null;

  constructor(type: EntityType<T>, options: SnapshotOptions) {
    for (const name of ["maxEntities", "maxBlobBytes"] as const) {
      const limit = options[name];
      if (!(limit >= 0)) throw new RangeError(`${name} must be 0 or more, not ${limit}`);
    }
    if (typeof options.ordered !== "boolean") {
      throw new TypeError(`ordered must be a boolean, not ${typeof options.ordered}`);
    }
    this.view = new View(new Entities(type), options);
    this.inbound = new Inbound(new Layout(type.columns), type.key, this.view, options);
  }

  /** The entities by id. It is always the same Map, which each packet brings up to date. */
  get world(): ReadonlyMap<number, T> {
    return this.view.world;
  }

  /** The `tick` that the newest packet was sent with, or null. */
  get tick(): number | null {
    return this.inbound.newest?.tick ?? null;
  }

  /** A u16 for the client to send back to `SnapshotSender.ack`, or null before any world. */
  get ack(): number | null {
    const { newest } = this.inbound;
    return newest && (newest.digest >>> 23) * 128 + (newest.sequence % 128);
  }

  /** The ids in the world that waited for room, and so may have an earlier value. */
  get stale(): ReadonlySet<number> {
    return (this.staleIds ??= this.inbound.stale());
  }

  /**
   * Updates `world`, and returns what changed, or null for a packet that is no newer. An entity
   * that changed is a new object, and the others stay the same ones.
   *
   * Throws `DecodeError`, and leaves the world as it was, for a packet that is cut, damaged, of
   * another type or version, or past the limits.
   *
   * @example
   * for (const [id, entity] of receiver.apply(data)?.spawned ?? []) addSprite(id, entity);
   */
  apply(data: Data): SnapshotChanges<T> | null {
    const changes = this.inbound.receive(asBytes(data));
    if (changes) this.staleIds = null;
    return changes;
  }

  /** As `apply`, but returns the whole world as a new Map of new entities, in order of id. */
  decode(data: Data): Map<number, T> | null {
    return this.apply(data) && this.view.copy();
  }
}
