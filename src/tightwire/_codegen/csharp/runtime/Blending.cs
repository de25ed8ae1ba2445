#nullable enable

namespace Tightwire.Internal
{
    using System;
    using System.Collections;
    using System.Collections.Generic;
    using System.Linq;

    // The maths of Lerp. Where there is no way from a to b, the value is a until t reaches 1.
    internal static class Blending
    {
        // Below this sine, rounding would choose the direction from one rotation to the other.
        private const double LeastArc = 1e-9;

        internal static double Line(double a, double b, double t, (double Lo, double Hi) reach)
        {
            double value = a + (b - a) * t;
            if (a == b || !double.IsFinite(value))
            {
                return a == b || t < 1 ? a : b;
            }
            return value < reach.Lo ? reach.Lo : value > reach.Hi ? reach.Hi : value;
        }

        internal static double Circle(double a, double b, double t, double turn)
        {
            double way = WithinTurn(b - a, turn);
            double value = WithinTurn(a + (way > turn / 2 ? way - turn : way) * t, turn);
            return t == 0 || double.IsNaN(value) ? (t < 1 ? a : b) : value;
        }

        internal static (double, double, double, double) Sphere(
            (double, double, double, double) a, (double, double, double, double) b, double t)
        {
            var from = Combined(a, 1 / Math.Sqrt(Dot(a, a)), a, 0);
            // q and -q are one rotation, and the nearer of them gives the short way.
            double signed = Dot(from, b), scale = (signed < 0 ? -1 : 1) * Math.Sqrt(Dot(b, b));
            var across = Combined(b, 1 / scale, from, -signed / scale);
            double sine = Math.Sqrt(Dot(across, across)), angle = Math.Atan2(sine, signed / scale) * t;
            return t != 0 && sine > LeastArc && double.IsFinite(angle)
                ? Combined(from, Math.Cos(angle), across, Math.Sin(angle) / sine)
                : (t < 1 ? a : b);
        }

        // Of a value with no schema. A dictionary's keys are kept, since they must not change anyway.
        internal static object? Copy(object? value) => value switch
        {
            Array items when items.GetType().GetElementType()!.IsPrimitive => items.Clone(),
            Array items => items.Cast<object?>().Select(Copy).ToArray(),
            IList items => items.Cast<object?>().Select(Copy).ToList(),
            IDictionary entries => entries.Keys.Cast<object>().ToDictionary(
                key => key, key => Copy(entries[key]), (entries as Dictionary<object, object?>)?.Comparer),
            _ => value,
        };

        private static double WithinTurn(double angle, double turn)
        {
            double rest = angle % turn;
            return rest <= 0 ? (rest + turn) % turn : rest;
        }

        private static double Dot(
            (double X, double Y, double Z, double W) a, (double X, double Y, double Z, double W) b) =>
            a.X * b.X + a.Y * b.Y + a.Z * b.Z + a.W * b.W;

        private static (double, double, double, double) Combined(
            (double X, double Y, double Z, double W) a,
            double p,
            (double X, double Y, double Z, double W) b,
            double q) => (p * a.X + q * b.X, p * a.Y + q * b.Y, p * a.Z + q * b.Z, p * a.W + q * b.W);
    }
}
