package translate

import (
	"cmp"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/sql/parse"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// TypeOf returns the type that a message describes.
func TypeOf(m *pb.DataType) (_ *types.Type, err error) {
	defer recoverFailure(&err)
	return typeOf(m), nil
}

// typeOfRows is typeOf for a schema, or the result of a function.
func typeOfRows(m *pb.DataType) *types.Type {
	t := typeOf(m)
	return must(t, t.RefuseCharacters())
}

func typeOf(m *pb.DataType) *types.Type {
	switch k := m.GetKind().(type) {
	case *pb.DataType_Null:
		return types.Null
	case *pb.DataType_Binary_:
		return types.Binary
	case *pb.DataType_Boolean_:
		return types.Boolean
	case *pb.DataType_Byte_:
		return types.Byte
	case *pb.DataType_Short_:
		return types.Short
	case *pb.DataType_Integer_:
		return types.Int
	case *pb.DataType_Long_:
		return types.Long
	case *pb.DataType_Float_:
		return types.Float
	case *pb.DataType_Double_:
		return types.Double
	case *pb.DataType_Decimal_:
		return decimalType(*cmp.Or(k.Decimal.Precision, new(int32(10))), k.Decimal.GetScale())
	case *pb.DataType_String_:
		if c := k.String_.Collation; c == "" || c == types.String.CollationName() {
			return types.String
		}
		name, err := types.CollationNamed(k.String_.Collation)
		if err != nil {
			panic(failure{err})
		}
		return types.String.WithCollation(name)
	case *pb.DataType_Char_:
		return types.Characters("char", int(k.Char.GetLength()))
	case *pb.DataType_VarChar_:
		return types.Characters("varchar", int(k.VarChar.GetLength()))
	case *pb.DataType_Date_:
		return types.Date
	case *pb.DataType_Timestamp_:
		return types.Timestamp
	case *pb.DataType_TimestampNtz:
		return types.TimestampNTZ
	case *pb.DataType_TimestampLtzNanos:
		return nanosType(true, k.TimestampLtzNanos.Precision)
	case *pb.DataType_TimestampNtzNanos:
		return nanosType(false, k.TimestampNtzNanos.Precision)
	case *pb.DataType_Time_:
		return timeType(k.Time.Precision)
	case *pb.DataType_CalendarInterval_:
		return types.CalendarInterval
	case *pb.DataType_YearMonthInterval_:
		return intervalType(types.YearMonth, k.YearMonthInterval.StartField, k.YearMonthInterval.EndField)
	case *pb.DataType_DayTimeInterval_:
		return intervalType(types.DayTime, k.DayTimeInterval.StartField, k.DayTimeInterval.EndField)
	case *pb.DataType_Variant_:
		return types.Variant
	case *pb.DataType_Geometry_:
		return must(types.SpatialOf(types.KindGeometry, int(k.Geometry.GetSrid())))
	case *pb.DataType_Geography_:
		return must(types.SpatialOf(types.KindGeography, int(k.Geography.GetSrid())))
	case *pb.DataType_Array_:
		return types.Array(typeOf(k.Array.ElementType), k.Array.ContainsNull)
	case *pb.DataType_Map_:
		return types.Map(typeOf(k.Map.KeyType), typeOf(k.Map.ValueType), k.Map.ValueContainsNull)
	case *pb.DataType_Struct_:
		return types.Struct(each(k.Struct.Fields, func(f *pb.DataType_StructField) types.Field {
			return types.Field{Name: f.Name, Type: typeOf(f.DataType), Nullable: f.Nullable, Metadata: must(types.ParseMetadata(f.GetMetadata()))}
		})...)
	case *pb.DataType_Udt:
		return typeOf(k.Udt.SqlType).WithUser(&types.UserType{
			JVMClass: k.Udt.GetJvmClass(), PythonClass: k.Udt.GetPythonClass(), PickledClass: k.Udt.GetSerializedPythonClass(),
		})
	case *pb.DataType_Unparsed_:
		if fields, err := parse.Schema(k.Unparsed.DataTypeString); err == nil {
			return types.Struct(fields...)
		}
		return must(parse.Type(k.Unparsed.DataTypeString))
	}
	panic(unknownCase("type", m, "kind"))
}

func decimalType(precision, scale int32) *types.Type {
	switch {
	case precision > types.MaxPrecision:
		panic(refusal("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "A decimal has at most %d digits, not %d.", types.MaxPrecision, precision))
	case scale < 0:
		panic(refusal("NEGATIVE_SCALE_DISALLOWED", "A decimal's scale cannot be %d.", scale))
	case scale > precision:
		panic(refusal("DECIMAL_SCALE_EXCEEDS_PRECISION", "A decimal's scale, %d, cannot exceed its precision, %d.", scale, precision))
	}
	return types.Decimal(int(precision), int(scale))
}

func timeType(precision *int32) *types.Type {
	digits := *cmp.Or(precision, new(int32(6)))
	if digits < 0 || digits > types.NanoDigits {
		panic(refusal("UNSUPPORTED_TIME_PRECISION", "A TIME has from 0 to %d digits after the point.", types.NanoDigits))
	}
	return types.Time(int(digits))
}

func nanosType(zoned bool, precision *int32) *types.Type {
	digits := *cmp.Or(precision, new(int32(types.NanoDigits)))
	if digits <= types.MicroDigits || digits > types.NanoDigits {
		panic(refusal("INVALID_TIMESTAMP_PRECISION", "A timestamp in nanoseconds has 7, 8 or 9 digits after the point, not %d.", digits))
	}
	return types.TimestampOf(zoned, int(digits))
}

// intervalType takes fields that count from the first unit of the widest type.
func intervalType(widest *types.Type, start, end *int32) *types.Type {
	last := int32(widest.To - widest.From)
	from, to := *cmp.Or(start, new(int32)), *cmp.Or(end, start, &last)
	if from < 0 || from > to || to > last {
		panic(malformed("An interval cannot have the fields %d to %d.", from, to))
	}
	return types.IntervalOf(widest.From+types.Unit(from), widest.From+types.Unit(to))
}

// SchemaMessage describes the columns of a relation.
func SchemaMessage(fields []types.Field) *pb.DataType { return TypeMessage(types.Struct(fields...)) }

// TypeMessage describes a type.
func TypeMessage(t *types.Type) *pb.DataType {
	m := new(pb.DataType)
	if u := t.User; u != nil {
		m.Kind = &pb.DataType_Udt{Udt: &pb.DataType_UDT{
			Type: "udt", JvmClass: unlessEmpty(u.JVMClass), PythonClass: unlessEmpty(u.PythonClass),
			SerializedPythonClass: unlessEmpty(u.PickledClass), SqlType: TypeMessage(t.Stored()),
		}}
		return m
	}
	switch t.Kind {
	case types.KindNull:
		m.Kind = &pb.DataType_Null{Null: &pb.DataType_NULL{}}
	case types.KindBoolean:
		m.Kind = &pb.DataType_Boolean_{Boolean: &pb.DataType_Boolean{}}
	case types.KindByte:
		m.Kind = &pb.DataType_Byte_{Byte: &pb.DataType_Byte{}}
	case types.KindShort:
		m.Kind = &pb.DataType_Short_{Short: &pb.DataType_Short{}}
	case types.KindInt:
		m.Kind = &pb.DataType_Integer_{Integer: &pb.DataType_Integer{}}
	case types.KindLong:
		m.Kind = &pb.DataType_Long_{Long: &pb.DataType_Long{}}
	case types.KindFloat:
		m.Kind = &pb.DataType_Float_{Float: &pb.DataType_Float{}}
	case types.KindDouble:
		m.Kind = &pb.DataType_Double_{Double: &pb.DataType_Double{}}
	case types.KindDecimal:
		m.Kind = &pb.DataType_Decimal_{Decimal: &pb.DataType_Decimal{Precision: new(int32(t.Precision)), Scale: new(int32(t.Scale))}}
	case types.KindString:
		switch t.Characters {
		case "char":
			m.Kind = &pb.DataType_Char_{Char: &pb.DataType_Char{Length: int32(t.Length)}}
		case "varchar":
			m.Kind = &pb.DataType_VarChar_{VarChar: &pb.DataType_VarChar{Length: int32(t.Length)}}
		default:
			text := new(pb.DataType_String)
			if name := t.CollationName(); name != types.String.CollationName() { // a JVM client would print even that one
				text.Collation = name
			}
			m.Kind = &pb.DataType_String_{String_: text}
		}
	case types.KindBinary:
		m.Kind = &pb.DataType_Binary_{Binary: &pb.DataType_Binary{}}
	case types.KindDate:
		m.Kind = &pb.DataType_Date_{Date: &pb.DataType_Date{}}
	case types.KindTimestamp:
		m.Kind = &pb.DataType_Timestamp_{Timestamp: &pb.DataType_Timestamp{}}
	case types.KindTimestampNTZ:
		m.Kind = &pb.DataType_TimestampNtz{TimestampNtz: &pb.DataType_TimestampNTZ{}}
	case types.KindTimestampNanos:
		m.Kind = &pb.DataType_TimestampLtzNanos{TimestampLtzNanos: &pb.DataType_TimestampLTZNanos{Precision: new(int32(t.Precision))}}
	case types.KindTimestampNTZNanos:
		m.Kind = &pb.DataType_TimestampNtzNanos{TimestampNtzNanos: &pb.DataType_TimestampNTZNanos{Precision: new(int32(t.Precision))}}
	case types.KindTime:
		m.Kind = &pb.DataType_Time_{Time: &pb.DataType_Time{Precision: new(int32(t.Precision))}}
	case types.KindYearMonth:
		m.Kind = &pb.DataType_YearMonthInterval_{YearMonthInterval: &pb.DataType_YearMonthInterval{StartField: new(int32(t.From)), EndField: new(int32(t.To))}}
	case types.KindDayTime:
		m.Kind = &pb.DataType_DayTimeInterval_{DayTimeInterval: &pb.DataType_DayTimeInterval{StartField: new(int32(t.From - types.Day)), EndField: new(int32(t.To - types.Day))}}
	case types.KindInterval:
		m.Kind = &pb.DataType_CalendarInterval_{CalendarInterval: &pb.DataType_CalendarInterval{}}
	case types.KindVariant:
		m.Kind = &pb.DataType_Variant_{Variant: &pb.DataType_Variant{}}
	case types.KindGeometry:
		m.Kind = &pb.DataType_Geometry_{Geometry: &pb.DataType_Geometry{Srid: int32(t.SRID)}}
	case types.KindGeography:
		m.Kind = &pb.DataType_Geography_{Geography: &pb.DataType_Geography{Srid: int32(t.SRID)}}
	case types.KindArray:
		m.Kind = &pb.DataType_Array_{Array: &pb.DataType_Array{ElementType: TypeMessage(t.Fields[0].Type), ContainsNull: t.Fields[0].Nullable}}
	case types.KindMap:
		m.Kind = &pb.DataType_Map_{Map: &pb.DataType_Map{KeyType: TypeMessage(t.Fields[0].Type), ValueType: TypeMessage(t.Fields[1].Type), ValueContainsNull: t.Fields[1].Nullable}}
	case types.KindStruct:
		m.Kind = &pb.DataType_Struct_{Struct: &pb.DataType_Struct{Fields: each(t.Fields, func(f types.Field) *pb.DataType_StructField {
			return &pb.DataType_StructField{Name: f.Name, DataType: TypeMessage(f.Type), Nullable: f.Nullable, Metadata: unlessEmpty(f.Metadata)}
		})}}
	}
	return m
}

func unlessEmpty(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
