//! Turns a shape into a strategy. Values shrink towards the first choice, and optional fields away.

use anyhow::{Context, Result, ensure};
use proptest::prelude::*;
use proptest::strategy::Union;
use serde_json::Value;

use super::shape::{Shape, Type};

const OPTIONAL_FIELD_RATE: f64 = 0.3;
const EXTRA_ITEMS: usize = 3;
const NUMBER_SPAN: i64 = 100_000;

type Values = BoxedStrategy<Value>;

pub(super) fn strategy(mut shape: Shape) -> Result<Values> {
    if let Some(alternatives) = shape.choices.pop() {
        return one_of(alternatives.iter().map(|schema| strategy(shape.clone().and(schema)?)));
    }
    if let Some(case) = shape.cases.first() {
        return by_case(case.field, shape);
    }
    if let Some(values) = listed(&shape) {
        return one_of(values.into_iter().map(|value| Ok(Just(value.clone()).boxed())));
    }
    let implied = if shape.properties.is_empty() && shape.present.is_empty() {
        Type::String
    } else {
        Type::Object
    };
    let types = shape.types.clone().unwrap_or(vec![implied]);
    one_of(types.into_iter().map(|kind| of_type(kind, shape.clone())))
}

fn listed<'a>(shape: &Shape<'a>) -> Option<Vec<&'a Value>> {
    let examples = (!shape.examples.is_empty()).then(|| shape.examples.iter().collect());
    shape.allowed.clone().or(examples)
}

/// One alternative for each value of the field that the cases test.
fn by_case<'a>(field: &'a str, mut shape: Shape<'a>) -> Result<Values> {
    let tested = listed(&Shape::of(shape.property(field))?);
    let values = tested
        .with_context(|| format!("`if` tests `{field}`, which has no `enum` or `examples`"))?;
    let cases: Vec<_> = shape.cases.extract_if(.., |case| case.field == field).collect();
    shape.present.push(field);
    one_of(values.into_iter().map(|value| {
        let fixed = serde_json::json!({ "properties": { field: { "const": value } } });
        let mut applying = cases.iter().filter(|case| case.values.contains(value));
        strategy(applying.try_fold(shape.clone().and(&fixed)?, |shape, case| shape.and(case.then))?)
    }))
}

fn of_type(kind: Type, shape: Shape) -> Result<Values> {
    let least = i64::from(shape.minimum.unwrap_or(0));
    Ok(match kind {
        Type::Null => Just(Value::Null).boxed(),
        Type::Boolean => any::<bool>().prop_map(Value::from).boxed(),
        Type::Integer | Type::Number => (least..least + NUMBER_SPAN).prop_map(Value::from).boxed(),
        Type::String => shape.text.strategy().prop_map(Value::from).boxed(),
        Type::Array => {
            let item = strategy(Shape::of(&shape.items)?)?;
            let length = shape.min_items..=shape.min_items + EXTRA_ITEMS;
            prop::collection::vec(item, length).prop_map(Value::from).boxed()
        }
        Type::Object => object(shape)?,
    })
}

fn object(mut shape: Shape) -> Result<Values> {
    for name in shape.present.clone() {
        shape.property(name);
    }
    let mut fields = Vec::new();
    for (name, schemas) in &shape.properties {
        let value =
            Shape::of(schemas).and_then(strategy).with_context(|| format!("field `{name}`"))?;
        let field = (Just(name.to_string()), value);
        fields.push(if shape.present.contains(name) {
            field.prop_map(Some).boxed()
        } else {
            prop::option::weighted(OPTIONAL_FIELD_RATE, field).boxed()
        });
    }
    Ok(fields.prop_map(|fields| fields.into_iter().flatten().collect()).boxed())
}

fn one_of(alternatives: impl Iterator<Item = Result<Values>>) -> Result<Values> {
    let alternatives = alternatives.collect::<Result<Vec<_>>>()?;
    ensure!(!alternatives.is_empty(), "no value satisfies the schema");
    Ok(Union::new(alternatives).boxed())
}
