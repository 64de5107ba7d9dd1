//! The program's own functions.

use std::sync::Arc;

use stan_diagnostics::{Diagnostic, Span};
use stan_program::{Effect, Function, FunctionId, FunctionType, Origin, Type};
use stan_syntax::reserved_since;
use stan_syntax::view::{self, Node, TypeView};

use super::declarations::basic_type;
use super::types::{a, has_error, is_discrete};
use super::{Checker, Context, returns};
use crate::codes::{DUPLICATE_NAME, INVALID_DENSITY, INVALID_RETURN, UNDEFINED_FUNCTION};
use crate::{Role, Target};

pub(super) struct UserSignature<'a> {
    pub ty: Arc<FunctionType>,
    view: view::Function<'a>,
    /// Whether it has a syntax error, so that no call can be judged.
    pub is_damaged: bool,
    is_defined: bool,
}

fn unsized_type(node: Node) -> Type {
    match node.type_view() {
        Some(TypeView::Basic { name, .. }) => basic_type(name.text),
        Some(TypeView::Array { sizes, element }) => {
            unsized_type(element).array_of(sizes.dimensions())
        }
        Some(TypeView::Tuple(members)) => Type::Tuple(members.map(unsized_type).collect()),
        None => Type::Error,
    }
}

impl<'a> Checker<'a> {
    /// Declares them all before checking any body, since their order does not matter.
    pub(super) fn functions(&mut self, nodes: impl Iterator<Item = Node<'a>>) {
        let declared: Vec<_> =
            nodes.filter_map(|node| Some((node, self.declare_function(node)?))).collect();
        for (node, (view, id)) in declared {
            self.muted = self.parse.is_damaged(node);
            self.context = Context::Function(id);
            let is_defined = self.signatures[id.0 as usize].is_defined;
            if view.body.is_none() && is_defined {
                let names = view.parameters().filter_map(|parameter| parameter.name);
                names
                    .filter(|name| reserved_since(name.text).is_none())
                    .for_each(|name| self.check_unreserved(name));
                self.deprecate_forward_declaration(node, view.name);
                continue;
            }
            if !is_defined && !self.allow_undefined && !self.parse.may_have_lost(view.name.text) {
                let message = format!("`{}` is declared, but never defined", view.name.text);
                let help = "give it a body; for one written in C++, check with `--allow-undefined`";
                self.error(&UNDEFINED_FUNCTION, self.span(view.name.range), message, Some(help));
            }
            self.scoped(|checker| checker.define_function(&view, id));
        }
    }

    fn declare_function(&mut self, node: Node<'a>) -> Option<(view::Function<'a>, FunctionId)> {
        let view = node.function()?;
        self.muted = self.parse.is_damaged(node);
        let (name, name_span) = (view.name.text, self.span(view.name.range));
        let arguments =
            view.parameters().map(|each| (unsized_type(each.ty), each.is_data)).collect();
        let ty = FunctionType { arguments, result: unsized_type(view.result) };
        let is_defined = view.body.is_some();
        let function = Function {
            name: name.into(),
            effect: Effect::of(name),
            name_span,
            span: self.span(node.range()),
            arguments: Vec::new(),
            result: ty.result.clone(),
            body: None,
        };
        let role = if is_defined { Role::Definition } else { Role::Declaration };
        if let Some(earlier) = self.same_arguments(name, &ty) {
            let signature = &mut self.signatures[earlier.0 as usize];
            if is_defined && !signature.is_defined && *signature.ty == ty {
                signature.is_defined = true;
                self.program.functions[earlier.0 as usize] = function;
                self.note(name_span, Target::Function(earlier), role);
                return Some((view, earlier));
            }
            let message = format!("there is already a function `{name}` with these argument types");
            self.report(
                Diagnostic::error(&DUPLICATE_NAME, name_span, message)
                    .with_related(self.program[earlier].name_span, "it is declared here")
                    .with_help("functions of one name must differ in the types of their arguments"),
            );
        }
        let id = FunctionId(self.program.functions.len() as u32);
        let is_first = self.same_arguments(name, &ty).is_none();
        self.check_new_name(view.name, Target::Function(id));
        self.check_against_builtins(name, name_span, &ty);
        self.check_density(name, name_span, &ty);
        self.note(name_span, Target::Function(id), role);
        if is_first {
            self.user_functions.entry(name).or_default().push(id);
        }
        let (is_damaged, is_defined) = (self.muted, is_defined || !is_first);
        self.signatures.push(UserSignature { ty: Arc::new(ty), view, is_damaged, is_defined });
        self.program.functions.push(function);
        (is_first || view.body.is_some()).then_some((view, id))
    }

    fn same_arguments(&self, name: &str, ty: &FunctionType) -> Option<FunctionId> {
        self.user_functions.get(name)?.iter().copied().find(|id| {
            let other = &self.signatures[id.0 as usize];
            let types = other.ty.arguments.iter().map(|each| &each.0);
            !other.is_damaged && types.eq(ty.arguments.iter().map(|each| &each.0))
        })
    }

    fn check_against_builtins(&mut self, name: &str, span: Span, ty: &FunctionType) {
        let Some(builtin) = self.builtins.get(name).filter(|it| it.name() == name) else {
            return;
        };
        let types: Vec<&Type> = ty.arguments.iter().map(|argument| &argument.0).collect();
        let is_taken = builtin.is_variadic()
            || builtin.resolve(&types).is_ok_and(|found| {
                found.result != Type::Error
                    && found.parameters.iter().map(|each| &each.ty).eq(types.iter().copied())
            });
        if is_taken {
            let message = format!("Stan already has a function `{name}` for these arguments");
            self.error(
                &DUPLICATE_NAME,
                span,
                message,
                Some("use Stan's, or give yours another name"),
            );
        }
    }

    fn check_density(&mut self, name: &str, span: Span, ty: &FunctionType) {
        let outcome = ty.arguments.first().map(|argument| &argument.0);
        let (message, help) = match outcome {
            _ if Effect::of(name).takes_bar() && !matches!(ty.result, Type::Real | Type::Error) => {
                (
                    format!("`{name}` must return a `real`, not {}", a(&ty.result)),
                    "its suffix makes it a probability function",
                )
            }
            Some(outcome) if has_error(outcome) => return,
            _ if name.ends_with("_lpdf") && outcome.is_none_or(is_discrete) => (
                format!("the first argument of `{name}` must be a real outcome"),
                "for an integer outcome, end the name in `_lpmf`",
            ),
            _ if name.ends_with("_lpmf") && !outcome.is_some_and(is_discrete) => (
                format!("the first argument of `{name}` must be an integer outcome"),
                "for a real outcome, end the name in `_lpdf`",
            ),
            _ => return,
        };
        self.error(&INVALID_DENSITY, span, message, Some(help));
    }

    fn define_function(&mut self, view: &view::Function<'a>, id: FunctionId) {
        let ty = self.signatures[id.0 as usize].ty.clone();
        let name_span = self.program[id].name_span;
        for (parameter, (ty, is_data)) in view.parameters().zip(ty.arguments.iter().cloned()) {
            let origin = Origin::Argument { is_data };
            let argument = match parameter.name {
                Some(name) => self.declare(name, ty, origin),
                None => self.new_variable("", self.span(parameter.ty.range()), ty, origin),
            };
            self.program.functions[id.0 as usize].arguments.push(argument);
        }
        let Some(node) = view.body else { return };
        let was_muted = self.muted;
        let body = self.body(node);
        self.muted = was_muted || self.parse.has_errors_in(node);
        if !matches!(ty.result, Type::Void | Type::Error) && !returns::always_leaves(&body) {
            let message =
                format!("`{}` can reach its end without returning a value", view.name.text);
            let help = "end every branch with `return` or `reject`; an `if` needs an `else`";
            self.error(&INVALID_RETURN, name_span, message, Some(help));
        }
        self.program.functions[id.0 as usize].body = Some(body);
    }
}

impl UserSignature<'_> {
    /// The signature as written.
    pub fn label(&self) -> String {
        let UserSignature { view, ty, .. } = self;
        let show = |(parameter, (ty, is_data)): (view::Parameter, &(Type, bool))| {
            let name = parameter.name.map_or("", |name| name.text);
            format!("{}{ty} {name}", if *is_data { "data " } else { "" })
        };
        let arguments: Vec<String> = view.parameters().zip(&ty.arguments).map(show).collect();
        format!("{} {}({})", ty.result, view.name.text, arguments.join(", "))
    }
}
