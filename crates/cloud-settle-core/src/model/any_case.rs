//! Reading a policy file's words in any letter case.

use std::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use super::fold_code;

/// An enum whose variant may be written as `name-held`, `NameHeld` or `NAME_HELD`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AnyCase<T>(pub(crate) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        T::deserialize(Word(String::deserialize(input)?, PhantomData)).map(Self)
    }
}

/// Gives an enum whichever of its variants the word stands for.
struct Word<E>(String, PhantomData<E>);

impl<'de, E: Error> Deserializer<'de> for Word<E> {
    type Error = E;

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, E> {
        let fold = |word: &str| fold_code(word.trim()).replace('-', "");
        let variant = variants.iter().find(|it| fold(it) == fold(&self.0));
        visitor.visit_enum(StrDeserializer::new(variant.unwrap_or(&&*self.0)))
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        visitor.visit_string(self.0)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
