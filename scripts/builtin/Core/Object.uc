// The root of every class: the language's own types, operators and library.
class Object
    native;

var const Object Outer;
var const int ObjectFlags;
var const name Name;
var const class Class;

const MaxInt = 0x7fffffff;
const Pi = 3.1415926535897932;

// For `new`, which accepts and ignores them.
const RF_Transactional = 0x00000001;
const RF_Public = 0x00000004;
const RF_Transient = 0x00004000;
const RF_Standalone = 0x00080000;
const RF_NotForClient = 0x00100000;
const RF_NotForServer = 0x00200000;
const RF_NotForEdit = 0x00400000;

enum EAxis { AXIS_X, AXIS_Y, AXIS_Z };
enum ESheerAxis { SHEER_None, SHEER_XY, SHEER_XZ, SHEER_YX, SHEER_YZ, SHEER_ZX, SHEER_ZY };
enum EDetailMode { DM_Low, DM_High, DM_SuperHigh };
enum ECamOrientation
{
    CAMORIENT_None, CAMORIENT_LookAtActor, CAMORIENT_FacePath, CAMORIENT_Interpolate, CAMORIENT_Dolly
};
enum EDrawPivot
{
    DP_UpperLeft, DP_UpperMiddle, DP_UpperRight, DP_MiddleRight, DP_LowerRight,
    DP_LowerMiddle, DP_LowerLeft, DP_MiddleLeft, DP_MiddleMiddle
};

struct Vector { var float X, Y, Z; };
struct Plane extends Vector { var float W; };
struct Rotator { var int Pitch, Yaw, Roll; };  // 65536 is a whole turn
struct Quat { var float X, Y, Z, W; };
struct Coords { var Vector Origin, XAxis, YAxis, ZAxis; };
struct Matrix { var Plane XPlane, YPlane, ZPlane, WPlane; };
struct Scale { var Vector Scale; var float SheerRate; var ESheerAxis SheerAxis; };
struct Color { var byte B, G, R, A; };
struct Guid { var int A, B, C, D; };
struct Range { var float Min, Max; };
struct RangeVector { var Range X, Y, Z; };
struct Box { var Vector Min, Max; var byte IsValid; };
struct BoundingVolume extends Box { var Plane Sphere; };
struct IntBox { var int X1, Y1, X2, Y2; };
struct FloatBox { var float X1, Y1, X2, Y2; };
struct InterpCurvePoint { var float InVal, OutVal; };
struct InterpCurve { var array<InterpCurvePoint> Points; };
struct CompressedPosition { var Vector Location; var Rotator Rotation; var Vector Velocity; };

// ---- Operators, tightest first. A lower level binds more tightly.

native static final postoperator byte ++ (out byte A);
native static final preoperator byte ++ (out byte A);
native static final postoperator byte -- (out byte A);
native static final preoperator byte -- (out byte A);
native static final postoperator int ++ (out int A);
native static final preoperator int ++ (out int A);
native static final postoperator int -- (out int A);
native static final preoperator int -- (out int A);
native static final preoperator bool ! (bool A);
native static final preoperator int ~ (int A);
native static final preoperator int - (int A);
native static final preoperator float - (float A);
native static final preoperator Vector - (Vector A);

native static final operator(12) float ** (float A, float B);

native static final operator(16) int * (int A, int B);
native static final operator(16) float * (float A, float B);
native static final operator(16) Vector * (Vector A, float B);
native static final operator(16) Rotator * (Rotator A, float B);
native static final operator(16) int / (int A, int B);
native static final operator(16) float / (float A, float B);
native static final operator(16) Vector / (Vector A, float B);
native static final operator(16) Rotator / (Rotator A, float B);
native static final operator(16) Vector * (float A, Vector B);
native static final operator(16) Rotator * (float A, Rotator B);
native static final operator(16) Vector * (Vector A, Vector B);
native static final operator(16) float Dot (Vector A, Vector B);
native static final operator(16) Vector Cross (Vector A, Vector B);

native static final operator(18) float % (float A, float B);

native static final operator(20) int + (int A, int B);
native static final operator(20) float + (float A, float B);
native static final operator(20) Vector + (Vector A, Vector B);
native static final operator(20) Rotator + (Rotator A, Rotator B);
native static final operator(20) int - (int A, int B);
native static final operator(20) float - (float A, float B);
native static final operator(20) Vector - (Vector A, Vector B);
native static final operator(20) Rotator - (Rotator A, Rotator B);

native static final operator(22) int << (int A, int B);
native static final operator(22) int >> (int A, int B);
native static final operator(22) int >>> (int A, int B);
native static final operator(22) Vector << (Vector A, Rotator B);
native static final operator(22) Vector >> (Vector A, Rotator B);

native static final operator(24) bool < (int A, int B);
native static final operator(24) bool < (float A, float B);
native static final operator(24) bool < (string A, string B);
native static final operator(24) bool <= (int A, int B);
native static final operator(24) bool <= (float A, float B);
native static final operator(24) bool <= (string A, string B);
native static final operator(24) bool > (int A, int B);
native static final operator(24) bool > (float A, float B);
native static final operator(24) bool > (string A, string B);
native static final operator(24) bool >= (int A, int B);
native static final operator(24) bool >= (float A, float B);
native static final operator(24) bool >= (string A, string B);
native static final operator(24) bool ~= (float A, float B);
native static final operator(24) bool ~= (string A, string B);
native static final operator(24) bool ClockwiseFrom (int A, int B);
native static final operator(24) bool == (bool A, bool B);
native static final operator(24) bool == (int A, int B);
native static final operator(24) bool == (float A, float B);
native static final operator(24) bool == (string A, string B);
native static final operator(24) bool == (name A, name B);
native static final operator(24) bool == (Object A, Object B);
native static final operator(24) bool == (Vector A, Vector B);
native static final operator(24) bool == (Rotator A, Rotator B);

native static final operator(26) bool != (bool A, bool B);
native static final operator(26) bool != (int A, int B);
native static final operator(26) bool != (float A, float B);
native static final operator(26) bool != (string A, string B);
native static final operator(26) bool != (name A, name B);
native static final operator(26) bool != (Object A, Object B);
native static final operator(26) bool != (Vector A, Vector B);
native static final operator(26) bool != (Rotator A, Rotator B);

native static final operator(28) int & (int A, int B);
native static final operator(28) int | (int A, int B);
native static final operator(28) int ^ (int A, int B);
native static final operator(30) bool && (bool A, skip bool B);
native static final operator(30) bool ^^ (bool A, bool B);
native static final operator(32) bool || (bool A, skip bool B);

native static final operator(34) byte += (out byte A, byte B);
native static final operator(34) int += (out int A, int B);
native static final operator(34) float += (out float A, float B);
native static final operator(34) Vector += (out Vector A, Vector B);
native static final operator(34) Rotator += (out Rotator A, Rotator B);
native static final operator(34) byte -= (out byte A, byte B);
native static final operator(34) int -= (out int A, int B);
native static final operator(34) float -= (out float A, float B);
native static final operator(34) Vector -= (out Vector A, Vector B);
native static final operator(34) Rotator -= (out Rotator A, Rotator B);
native static final operator(34) byte *= (out byte A, byte B);
native static final operator(34) int *= (out int A, float B);
native static final operator(34) float *= (out float A, float B);
native static final operator(34) Vector *= (out Vector A, float B);
native static final operator(34) Rotator *= (out Rotator A, float B);
native static final operator(34) byte /= (out byte A, byte B);
native static final operator(34) int /= (out int A, float B);
native static final operator(34) float /= (out float A, float B);
native static final operator(34) Vector /= (out Vector A, float B);
native static final operator(34) Rotator /= (out Rotator A, float B);
native static final operator(34) Vector *= (out Vector A, Vector B);

native static final operator(40) string $ (coerce string A, coerce string B);
native static final operator(40) string @ (coerce string A, coerce string B);
native static final operator(44) string $= (out string A, coerce string B);
native static final operator(44) string @= (out string A, coerce string B);
native static final operator(45) string -= (out string A, coerce string B);

// ---- Numbers. Angles are in radians.

native static final function int Min(int A, int B);
native static final function int Max(int A, int B);
native static final function int Clamp(int V, int A, int B);
native static final function float FMin(float A, float B);
native static final function float FMax(float A, float B);
native static final function float FClamp(float V, float A, float B);
native static final function float Abs(float A);
native static final function float Sin(float A);
native static final function float Cos(float A);
native static final function float Tan(float A);
native static final function float Asin(float A);
native static final function float Acos(float A);
native static final function float Atan(float Y, float X);
native static final function float Exp(float A);
native static final function float Loge(float A);
native static final function float Sqrt(float A);
native static final function float Square(float A);
native static final function float Ceil(float A);
native static final function float Round(float A);
native static final function float Lerp(float Alpha, float A, float B, optional bool bClampRange);
native static final function float Smerp(float Alpha, float A, float B);
native static final function float InterpCurveEval(InterpCurve Curve, float Input);
native static final function InterpCurveGetInputDomain(InterpCurve Curve, out float Min, out float Max);
native static final function InterpCurveGetOutputRange(InterpCurve Curve, out float Min, out float Max);

// ---- Random draws, from this machine's own seeded stream.

native static final function int Rand(int Max);
native static final function float FRand();
native static final function Vector VRand();
native static final function Rotator RotRand(optional bool bRoll);

static final function float RandRange(float A, float B)
{
    return A + (B - A) * FRand();
}

// ---- Vectors, rotators and quaternions.

native static final function float VSize(Vector A);
native static final function Vector Normal(Vector A);
native static final function Vector MirrorVectorByNormal(Vector Vect, Vector Normal);
native static final function GetAxes(Rotator A, out Vector X, out Vector Y, out Vector Z);
native static final function GetUnAxes(Rotator A, out Vector X, out Vector Y, out Vector Z);
native static final function Invert(out Vector X, out Vector Y, out Vector Z);
native static final function Rotator OrthoRotation(Vector X, Vector Y, Vector Z);
native static final function Rotator Normalize(Rotator Rot);
native static final function Quat QuatProduct(Quat A, Quat B);
native static final function Quat QuatInvert(Quat A);
native static final function Vector QuatRotateVector(Quat A, Vector B);
native static final function Quat QuatFindBetween(Vector A, Vector B);
native static final function Quat QuatFromAxisAndAngle(Vector Axis, float Angle);
native static final function Quat QuatFromRotator(Rotator A);
native static final function Rotator QuatToRotator(Quat A);
native static final function Quat QuatSlerp(Quat A, Quat B, float Slerp);

// ---- Strings. Positions count characters, from 0.

native static final function int Len(coerce string S);
native static final function int InStr(coerce string S, coerce string T);
native static final function string Left(coerce string S, int Count);
native static final function string Right(coerce string S, int Count);
native static final function string Mid(coerce string S, int Start, optional int Count);
native static final function string Caps(coerce string S);
native static final function string Locs(coerce string S);
native static final function string Chr(int Code);
native static final function int Asc(string S);
native static final function bool Divide(coerce string Src, string Divider, out string LeftPart, out string RightPart);
native static final function int Split(coerce string Src, string Divider, out array<string> Parts);
native static final function int StrCmp(coerce string S, coerce string T, optional int Count, optional bool bCaseSensitive);
native static final function string Repl(coerce string Src, coerce string Match, coerce string With, optional bool bCaseSensitive);
native static final function string Eval(bool Condition, coerce string ResultIfTrue, coerce string ResultIfFalse);

// Unlike Repl, this minds case.
static final simulated function ReplaceText(out string Text, string Match, string With)
{
    Text = Repl(Text, Match, With, true);
}

// Moves characters from the front of Source to the end of Dest.
static final function EatStr(out string Dest, out string Source, int Count)
{
    Dest $= Left(Source, Count);
    Source = Right(Source, Len(Source) - Max(Count, 0));
}

// What follows the last dot.
static simulated function string GetItemName(string FullName)
{
    local string Dropped;

    while (Divide(FullName, ".", Dropped, FullName));
    return FullName;
}

// ---- The trace.

native static final function Log(coerce string S, optional name Tag);
native static final function Warn(coerce string S);

// ---- States.

native final function GotoState(optional name NewState, optional name Label);
native final function bool IsInState(name TestState);
native final function name GetStateName();
native final function Enable(name ProbeFunc);
native final function Disable(name ProbeFunc);

event BeginState();
event EndState();

// ---- Objects and classes.

// Called on an object that `new` has just made.
event Created();

native final function bool IsA(name ClassName);
native static final function bool ClassIsChildOf(class TestClass, class ParentClass);
native static final function name GetEnum(Object E, coerce int Index);
native final function string GetPropertyText(string PropName);
native final function bool SetPropertyText(string PropName, string PropValue);
native static final function Object DynamicLoadObject(string ObjectName, class ObjectClass, optional bool MayFail);
native static final function Object FindObject(string ObjectName, class ObjectClass);
native final iterator function AllObjects(class BaseClass, out Object Obj);

// ---- Settings. These work on this machine's copy of its .ini and .int files.

native final function SaveConfig();
native static final function StaticSaveConfig();
native final function ClearConfig(optional string PropName);
native static final function StaticClearConfig(optional string PropName);
native static final function ResetConfig(optional string PropName);
native static final function array<string> GetPerObjectNames(string IniName, optional string ObjectClass, optional int MaxResults);
native static function string Localize(string SectionName, string KeyName, string PackageName);

// ---- The host, of which there is none. These do nothing.

native final function GetReferencers(Object Target, out array<Object> Referencers);
native static final function StopWatch(optional bool bStop);
native final function bool IsOnConsole();
native final function bool IsSoaking();
native final function bool PlatformIsMacOS();
native final function bool PlatformIsUnix();
native final function bool PlatformIsWindows();
native final function bool PlatformIs64Bit();
