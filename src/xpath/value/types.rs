//! The built-in atomic types of XML Schema, and how they derive from each other.

use crate::model::reasons::such_as_plain_date;

macro_rules! atomic_types {
    ($($variant:ident $name:literal $parent:ident,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub(crate) enum Type { $($variant,)* }

        impl Type {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            /// With the prefix `xs:`.
            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => concat!("xs:", $name),)* }
            }

            fn parent(self) -> Self {
                match self { $(Self::$variant => Self::$parent,)* }
            }
        }
    };
}

atomic_types! {
    AnyAtomic "anyAtomicType" AnyAtomic,
    Untyped "untypedAtomic" AnyAtomic,
    String "string" AnyAtomic,
    // A string that `string()` or `xs:string()` gave outside the standard. It is compared as text, whatever it spells.
    ExplicitString "string" String,
    NormalizedString "normalizedString" String,
    Token "token" NormalizedString,
    Language "language" Token,
    NmToken "NMTOKEN" Token,
    Name "Name" Token,
    NcName "NCName" Name,
    Id "ID" NcName,
    IdRef "IDREF" NcName,
    Entity "ENTITY" NcName,
    AnyUri "anyURI" AnyAtomic,
    Boolean "boolean" AnyAtomic,
    Float "float" AnyAtomic,
    Double "double" AnyAtomic,
    Decimal "decimal" AnyAtomic,
    Integer "integer" Decimal,
    NonPositiveInteger "nonPositiveInteger" Integer,
    NegativeInteger "negativeInteger" NonPositiveInteger,
    Long "long" Integer,
    Int "int" Long,
    Short "short" Int,
    Byte "byte" Short,
    NonNegativeInteger "nonNegativeInteger" Integer,
    PositiveInteger "positiveInteger" NonNegativeInteger,
    UnsignedLong "unsignedLong" NonNegativeInteger,
    UnsignedInt "unsignedInt" UnsignedLong,
    UnsignedShort "unsignedShort" UnsignedInt,
    UnsignedByte "unsignedByte" UnsignedShort,
    Duration "duration" AnyAtomic,
    YearMonthDuration "yearMonthDuration" Duration,
    DayTimeDuration "dayTimeDuration" Duration,
    DateTime "dateTime" AnyAtomic,
    Date "date" AnyAtomic,
    Time "time" AnyAtomic,
    GYearMonth "gYearMonth" AnyAtomic,
    GYear "gYear" AnyAtomic,
    GMonthDay "gMonthDay" AnyAtomic,
    GDay "gDay" AnyAtomic,
    GMonth "gMonth" AnyAtomic,
    HexBinary "hexBinary" AnyAtomic,
    Base64Binary "base64Binary" AnyAtomic,
    QName "QName" AnyAtomic,
    Notation "NOTATION" AnyAtomic,
}

impl Type {
    pub(crate) fn named(local: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|known| known.name().strip_prefix("xs:") == Some(local))
    }

    /// Whether this is `ancestor` or derives from it.
    pub(crate) fn is_a(self, ancestor: Self) -> bool {
        self == ancestor || (self != Self::AnyAtomic && self.parent().is_a(ancestor))
    }

    pub(crate) fn primitive(self) -> Self {
        if self.parent() == Self::AnyAtomic { self } else { self.parent().primitive() }
    }

    /// No value has such a type as its own.
    pub(crate) fn is_abstract(self) -> bool {
        matches!(self, Self::AnyAtomic | Self::Notation)
    }

    /// A date, a time or a duration.
    pub(crate) fn is_temporal(self) -> bool {
        matches!(self.primitive(), Self::Duration | Self::DateTime | Self::Date | Self::Time)
    }

    /// The values of an integer type.
    pub(crate) fn range(self) -> std::ops::RangeInclusive<i128> {
        match self {
            Self::NonPositiveInteger => i128::MIN..=0,
            Self::NegativeInteger => i128::MIN..=-1,
            Self::Long => i64::MIN.into()..=i64::MAX.into(),
            Self::Int => i32::MIN.into()..=i32::MAX.into(),
            Self::Short => i16::MIN.into()..=i16::MAX.into(),
            Self::Byte => i8::MIN.into()..=i8::MAX.into(),
            Self::NonNegativeInteger => 0..=i128::MAX,
            Self::PositiveInteger => 1..=i128::MAX,
            Self::UnsignedLong => 0..=u64::MAX.into(),
            Self::UnsignedInt => 0..=u32::MAX.into(),
            Self::UnsignedShort => 0..=u16::MAX.into(),
            Self::UnsignedByte => 0..=u8::MAX.into(),
            _ => i128::MIN..=i128::MAX,
        }
    }

    /// A value of this type, in the words of a message.
    pub(crate) fn described(self) -> String {
        let words = match self {
            Self::Untyped | Self::String | Self::ExplicitString => "text",
            Self::Boolean => "true or false",
            Self::Float | Self::Double | Self::Decimal => "a number",
            Self::Integer => "a whole number",
            Self::Date => "a date",
            Self::DateTime => "a date with a time",
            Self::Time => "a time",
            Self::Duration => "a duration",
            _ => return format!("an {}", self.name()),
        };
        words.to_owned()
    }

    /// How to write one, for a message about text that is none.
    pub(crate) fn example(self) -> String {
        let example = match self {
            Self::Date => such_as_plain_date(""),
            Self::DateTime => such_as_plain_date("T23:59:00"),
            Self::Time => "such as 23:59:00".to_owned(),
            Self::Duration | Self::DayTimeDuration => "such as P30D".to_owned(),
            Self::YearMonthDuration => "such as P1Y6M".to_owned(),
            _ => return String::new(),
        };
        format!(" ({example})")
    }
}
