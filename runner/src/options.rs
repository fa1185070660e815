//! Options among the words of a command line.

/// Each of the `options` goes with its value.
pub(crate) fn without(arguments: &[String], options: &[&str]) -> Vec<String> {
    let (mut kept, mut rest) = (Vec::new(), arguments.iter());
    while let Some(argument) = rest.next() {
        match argument.split_once('=') {
            Some((option, _)) if options.contains(&option) => {}
            None if options.contains(&argument.as_str()) => drop(rest.next()),
            _ => kept.push(argument.clone()),
        }
    }
    kept
}

/// With each `-C SETTING` and `-Z SETTING` of the compiler as one word.
pub(crate) fn joined(words: &[String]) -> Vec<String> {
    let (mut rest, mut all) = (words.iter().cloned(), Vec::new());
    while let Some(word) = rest.next() {
        let is_half = word == "-C" || word == "-Z";
        all.push(if is_half { word + &rest.next().unwrap_or_default() } else { word });
    }
    all
}
