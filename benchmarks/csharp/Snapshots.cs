// Times Apply on the streams on standard input, one a line. The arguments are the count of passes
// and that of the packets which warm a receiver up. Each later packet counts with its best time.
using System;
using System.Diagnostics;
using System.Linq;
using System.Text.Json;
using Crowd;

int passes = int.Parse(args[0]), warmUp = int.Parse(args[1]);
Console.WriteLine(JsonSerializer.Serialize(Console.In.ReadToEnd().Split('\n').Select(Measure)));

object Measure(string line)
{
    string[] words = line.Split(' ');
    byte[][] packets = Array.ConvertAll(words[1..], Convert.FromHexString);
    long[] best = Array.ConvertAll(packets, _ => long.MaxValue);
    double garbage = 0, changed = 0, calls = passes * (packets.Length - warmUp);
    for (int pass = 0; pass < passes; pass++)
    {
        var receiver = new WorldReceiver(ordered: bool.Parse(words[0]));
        for (int i = 0; i < packets.Length; i++)
        {
            long before = GC.GetAllocatedBytesForCurrentThread(), start = Stopwatch.GetTimestamp();
            int count = receiver.Apply(packets[i])!.Changed.Count;
            best[i] = Math.Min(best[i], Stopwatch.GetTimestamp() - start);
            if (i >= warmUp)
            {
                garbage += GC.GetAllocatedBytesForCurrentThread() - before;
                changed += count;
            }
        }
    }
    double seconds = best[warmUp..].Average() / Stopwatch.Frequency;
    return new { Seconds = seconds, Garbage = garbage / calls, Changed = changed / calls };
}
