class Numbers extends Actor;

function PostBeginPlay()
{
    local InterpCurve Curve;
    local float Low, High;

    Log(Min(1.9, 3) @ Max(-1.9, -3) @ Clamp(5, 9, 1) @ Clamp(10, 9, 1) @ FClamp(0.5, 0, 1));  // expect: 1 -1 9 1 0.50
    Log(FMin(1, 2) @ FMax(1, 2) @ Abs(-3) @ Square(3) @ Sqrt(-1) @ Loge(0) @ Exp(1));  // expect: 1.00 2.00 3.00 9.00 nan -inf 2.72
    Log(Sin(Pi / 2) @ Cos(Pi) @ Tan(Pi / 4) @ Asin(1) @ Acos(2) @ Atan(1, 0));  // expect: 1.00 -1.00 1.00 1.57 nan 1.57
    Log(Ceil(-1.5) @ Round(-1.5) @ Round(2.5));                       // expect: -1.00 -1.00 3.00
    Log(Lerp(2, 0, 10) @ Lerp(2, 0, 10, true) @ Smerp(0.25, 0, 32));  // expect: 20.00 10.00 5.00
    Log(InterpCurveEval(Curve, 1));                                   // expect: 0.00
    Curve.Points.Length = 2;
    Curve.Points[0].OutVal = 8;
    Curve.Points[1].InVal = 4;
    Log(InterpCurveEval(Curve, -1) @ InterpCurveEval(Curve, 1) @ InterpCurveEval(Curve, 9));  // expect: 8.00 6.00 0.00
    InterpCurveGetInputDomain(Curve, Low, High);
    Log(Low @ High);                                                  // expect: 0.00 4.00
    InterpCurveGetOutputRange(Curve, Low, High);
    Log(Low @ High);                                                  // expect: 0.00 8.00
}
