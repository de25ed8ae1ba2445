"""A module to generate, and the start of a script that checks it."""

CHECKS = """
import * as game from "./game.js";
import * as tw from "./tightwire.js";

function spell(value: unknown): string {
  return JSON.stringify(value, (_, each) => {
    if (each instanceof Map) return { map: [...each] };
    return typeof each === "bigint" ? `${each}n` : each instanceof Uint8Array ? [...each] : each;
  });
}

export function same(actual: unknown, expected: unknown): void {
  const [got, wanted] = [spell(actual), spell(expected)];
  if (got !== wanted) throw new Error(`${got}, not ${wanted}`);
}

export function fails(action: () => unknown, start: string): void {
  try {
    action();
  } catch (error) {
    if (error instanceof tw.TightwireError && `${error}`.startsWith(start)) return;
    throw error;
  }
  throw new Error(`no error: ${start}`);
}
"""

GAME = """
    Buttons = enum.Flag("Buttons", "UP DOWN FIRE")

    class Spot(NamedTuple):
        x: Annotated[float, tw.Range(-512, 512, step=0.01)]
        y: tw.f32 = 0.5

    class Login(tw.Message, id=1):
        user_name: str
        token: tw.u64 = 2**64 - 1

    class Move(tw.Message, id=2):
        buttons: Buttons = Buttons.UP | Buttons.FIRE
        path: list[Spot] = [Spot(1)]
        scores: dict[str, tw.u8] = {"ada": 1}
        target: tw.u16 | None = 7
        blob: bytes = b"\\x01"
        extra: Any = (1, 2.5)

    to_server = tw.Protocol(Login, Move)
    hello = tw.Hello(to_server)
    world = tw.SnapshotReceiver(Login | Move)
"""
