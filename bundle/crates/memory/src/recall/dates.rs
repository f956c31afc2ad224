//! Finds the days and months that a text names, in English or as ISO dates.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::index::day_of;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// Without one of these or a number, "may" and "march" are verbs.
const BEFORE_A_MONTH: [&str; 8] = ["in", "of", "during", "since", "last", "early", "mid", "late"];
/// People talk of a day for about a week after it.
const DAYS_AFTER: u16 = 7;
const YEARS_BACK: i16 = 10;
/// More dates than this are a pasted log.
const MOST_DATES: usize = 3;

struct Named {
    year: Option<i16>,
    month: i8,
    day: Option<i8>,
}

/// Ranges of days since 1970.
pub fn named_in(text: &str, now: Timestamp) -> Vec<RangeInclusive<u16>> {
    let text = text.to_ascii_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let words: Vec<&str> = [""; 2].into_iter().chain(words).chain([""; 2]).collect();
    let (today, this_year) = (day_of(now), TimeZone::UTC.to_datetime(now).year());
    let ago = |from: u16, to: u16| vec![today.saturating_sub(from)..=today.saturating_sub(to)];
    let dates = words.array_windows().filter_map(|around: &[&str; 5]| match around {
        [_, _, "yesterday", ..] => Some(ago(2, 0)),
        [_, "last", "week", ..] => Some(ago(14, 1)),
        _ => Some(iso(around).or_else(|| in_words(around))?.days(this_year)),
    });
    let dates: Vec<_> = dates.collect();
    if dates.len() > MOST_DATES { Vec::new() } else { dates.concat() }
}

fn iso([_, _, first, second, third]: &[&str; 5]) -> Option<Named> {
    if second.len() != 2 || third.len() != 2 {
        return None;
    }
    let year = year(first)?;
    Some(Named { year: Some(year), month: second.parse().ok()?, day: Some(day(third)?) })
}

fn in_words([earlier, before, name, after, later]: &[&str; 5]) -> Option<Named> {
    let is_named = |month: &&str| month == name || name.len() == 3 && month.starts_with(name);
    let month = MONTHS.iter().position(is_named)? as i8 + 1;
    let day = day(if *before == "of" { earlier } else { before }).or(day(after));
    let year = year(after).or(day.and(year(later)));
    (day.is_some() || year.is_some() || BEFORE_A_MONTH.contains(before)).then_some(Named {
        year,
        month,
        day,
    })
}

fn year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| (1970..2100).contains(year))
}

fn day(word: &str) -> Option<i8> {
    let number = ["st", "nd", "rd", "th"].iter().find_map(|suffix| word.strip_suffix(suffix));
    number.unwrap_or(word).parse().ok().filter(|day| (1..=31).contains(day))
}

impl Named {
    /// A date without a year may lie in any recent one.
    fn days(&self, this_year: i16) -> Vec<RangeInclusive<u16>> {
        let years = self.year.map_or(this_year - YEARS_BACK..=this_year, |year| year..=year);
        let in_year = |year| {
            let first = Date::new(year, self.month, self.day.unwrap_or(1)).ok()?;
            let start = day_of(TimeZone::UTC.to_timestamp(first.into()).ok()?);
            let length = if self.day.is_some() { 1 } else { first.days_in_month() as u16 };
            Some(start.saturating_sub(1)..=start.saturating_add(length - 1 + DAYS_AFTER))
        };
        years.filter_map(in_year).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(text: &str, date: &str) -> bool {
        let time = |date| format!("{date}T12:00Z").parse().unwrap();
        named_in(text, time("2026-09-10")).iter().any(|days| days.contains(&day_of(time(date))))
    }

    #[test]
    fn a_day_is_found_however_it_is_written() {
        for text in ["2026-05-08", "on 8 May, 2026", "May 8th 2026", "the 8th of may", "in May"] {
            assert!(covers(text, "2026-05-08") && covers(text, "2026-05-15"), "{text}");
            assert!(!covers(text, "2026-04-20") && !covers(text, "2026-06-20"), "{text}");
        }
        assert!(covers("what broke yesterday?", "2026-09-09"));
    }

    #[test]
    fn a_verb_or_another_year_is_no_match() {
        assert!(!covers("it may fail", "2026-05-08"));
        assert!(!covers("May 2025", "2026-05-08"));
    }
}
