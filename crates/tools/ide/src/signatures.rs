//! The ways to call a function or a distribution, and help while its arguments are typed.

use stan_diagnostics::{FileId, TextSize};
use stan_program::{Function, Origin};
use stan_signatures::{Argument, Distribution, Form, Suffix};
use stan_syntax::SyntaxKind::*;

use crate::cursor::tokens_before;
use crate::{AnalysedProgram, suffixes};

pub struct SignatureHelp {
    pub signatures: Vec<Signature>,
    pub active_signature: usize,
    pub active_parameter: usize,
}

pub struct Signature {
    pub form: Form,
    /// Markdown.
    pub documentation: Option<String>,
    /// Of the distribution that the function belongs to, which explains its arguments.
    distribution: Option<&'static Distribution>,
}

impl Signature {
    /// What a distribution's argument means, as Markdown.
    pub fn explain(&self, position: usize) -> Option<String> {
        let (distribution, (_, name)) = (self.distribution?, self.form.parameter(position)?);
        let mut arguments = distribution.arguments.iter().chain([&distribution.outcome]);
        arguments.find(|argument| argument.name == name).map(explain)
    }

    /// The form of a density as it is written after `~`.
    fn after_tilde(self, name: &str) -> Signature {
        let parameters = self.form.parameters.iter().skip(1);
        let parameters = parameters.map(|range| self.form.label[range.clone()].to_owned());
        let form =
            Form { note: self.form.note.clone(), ..form(name.to_owned(), parameters, false) };
        Signature { form, ..self }
    }
}

pub(crate) fn explain(argument: &Argument) -> String {
    format!("`{}`: {}; {}", argument.name, argument.meaning, argument.domain.describe())
}

fn form(head: String, parameters: impl Iterator<Item = String>, has_bar: bool) -> Form {
    let mut form = Form { label: head + "(", ..Form::default() };
    for (position, parameter) in parameters.enumerate() {
        if position > 0 {
            form.label += if position == 1 && has_bar { " | " } else { ", " };
        }
        form.parameters.push(form.label.len()..form.label.len() + parameter.len());
        form.label += &parameter;
    }
    form.label.push(')');
    form
}

pub(crate) fn builtin_signatures(function: &stan_signatures::Function) -> Vec<Signature> {
    let distribution = function.distribution().map(|(distribution, _)| distribution);
    let documentation = Some(function.description().into_owned());
    let signature = |form| Signature { form, documentation: documentation.clone(), distribution };
    function.forms().into_iter().map(signature).collect()
}

pub(crate) fn distribution_signatures(distribution: &'static Distribution) -> Vec<Signature> {
    let signature = |density: Signature| Signature {
        documentation: Some(distribution.description.to_owned()),
        ..density.after_tilde(distribution.name)
    };
    builtin_signatures(distribution.density()).into_iter().map(signature).collect()
}

/// The built-in distributions that can follow `~`.
pub(crate) fn has_density(distribution: &&Distribution) -> bool {
    distribution.has(Suffix::Lpdf) || distribution.has(Suffix::Lpmf)
}

impl AnalysedProgram<'_> {
    pub(crate) fn signature(&self, function: &Function) -> Signature {
        let parameters = function.arguments.iter().map(|&argument| {
            let variable = &self.program[argument];
            let is_data = variable.origin == Origin::Argument { is_data: true };
            format!("{}{} {}", if is_data { "data " } else { "" }, variable.ty, variable.name)
        });
        let head = format!("{} {}", function.result, function.name);
        Signature {
            form: form(head, parameters, function.effect.takes_bar()),
            documentation: self.comment(function.name_span),
            distribution: None,
        }
    }

    /// `None` where the function is no density.
    pub(crate) fn signature_after_tilde(&self, function: &Function) -> Option<Signature> {
        suffixes::distribution(&function.name)
            .map(|name| self.signature(function).after_tilde(name))
    }

    fn signatures(&self, name: &str, follows_tilde: bool) -> Vec<Signature> {
        let own = self.program.functions.iter();
        if follows_tilde {
            let own = own.filter(|function| suffixes::distribution(&function.name) == Some(name));
            let builtin = stan_signatures::distribution(name).filter(has_density);
            let builtin = builtin.into_iter().flat_map(distribution_signatures);
            own.filter_map(|function| self.signature_after_tilde(function)).chain(builtin).collect()
        } else {
            let defined = stan_signatures::normalized(name);
            let own = own.filter(|function| *function.name == *defined);
            let builtin = stan_signatures::function(name).into_iter().flat_map(builtin_signatures);
            own.map(|function| self.signature(function)).chain(builtin).collect()
        }
    }

    pub fn signature_help(&self, file: FileId, offset: TextSize) -> Option<SignatureHelp> {
        let mut tokens = tokens_before(self.parse.root(), self.parse.offset(file, offset)?);
        tokens.retain(|token| !token.kind.is_trivia());
        let (mut depth, mut position) = (0, 0);
        let name = loop {
            let token = tokens.pop()?;
            match token.kind {
                Semicolon => return None,
                RightParen | RightBracket | RightBrace => depth += 1,
                LeftParen | LeftBracket | LeftBrace if depth > 0 => depth -= 1,
                LeftParen if tokens.last().is_some_and(|name| name.kind == Ident) => {
                    break tokens.pop()?;
                }
                LeftParen | LeftBracket | LeftBrace => position = 0,
                Comma | Bar if depth == 0 => position += 1,
                _ => {}
            }
        };
        let follows_tilde = tokens.last().is_some_and(|token| token.kind == Tilde);
        let signatures = self.signatures(name.text, follows_tilde);
        let has_room = |signature: &Signature| position < signature.form.parameters.len();
        let active_signature = signatures.iter().position(has_room).unwrap_or(0);
        let active = &signatures.get(active_signature)?.form;
        // The last parameter of a variadic function stands for all the rest.
        let last = active.parameters.len().saturating_sub(1);
        let is_variadic =
            stan_signatures::function(name.text).is_some_and(|found| found.is_variadic());
        let active_parameter = if is_variadic { position.min(last) } else { position };
        Some(SignatureHelp { signatures, active_signature, active_parameter })
    }
}
