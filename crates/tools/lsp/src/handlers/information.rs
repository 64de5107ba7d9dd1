//! Hover, hints, completion and signature help.

use stan_diagnostics::Span;
use stan_ide::{CompletionKind, Signature, plain_text};
use tower_lsp_server::ls_types::*;

use crate::server::Server;

fn markup(markdown: String, keeps_markdown: bool) -> MarkupContent {
    match keeps_markdown {
        true => MarkupContent { kind: MarkupKind::Markdown, value: markdown },
        false => MarkupContent { kind: MarkupKind::PlainText, value: plain_text(&markdown) },
    }
}

fn documentation(markdown: Option<String>, keeps_markdown: bool) -> Option<Documentation> {
    markdown.map(|markdown| match keeps_markdown {
        true => Documentation::MarkupContent(markup(markdown, true)),
        false => Documentation::String(plain_text(&markdown)),
    })
}

impl Server {
    pub fn hover(&mut self, params: HoverParams) -> Option<Hover> {
        let (place, client) = (params.text_document_position_params, self.client);
        let view = self.view(&place.text_document.uri)?;
        let hover = view.model.hover(view.file, view.lines.offset(place.position))?;
        let contents = HoverContents::Markup(markup(hover.markdown, client.markdown_in_hover));
        Some(Hover { contents, range: Some(view.lines.range(hover.range)) })
    }

    pub fn inlay_hint(&mut self, params: InlayHintParams) -> Option<Vec<InlayHint>> {
        let wanted = self.settings.inlay_hints.clone();
        let view = self.view(&params.text_document.uri)?;
        let span = Span::new(view.file, view.lines.offsets(params.range));
        let sizes = wanted.sizes.is_on().then(|| view.model.size_hints(span));
        let posterior = wanted.posterior.is_on().then(|| view.model.posterior_hints(span));
        let hint = |hint: stan_ide::Hint, kind| InlayHint {
            position: view.lines.position(hint.offset),
            padding_left: Some(hint.is_set_off),
            label: hint.label.into(),
            kind,
            text_edits: None,
            tooltip: hint.tooltip.map(|text| InlayHintTooltip::String(text.to_owned())),
            padding_right: None,
            data: None,
        };
        let sizes = sizes.into_iter().flatten().map(|each| hint(each, Some(InlayHintKind::TYPE)));
        let mut hints: Vec<_> =
            sizes.chain(posterior.into_iter().flatten().map(|each| hint(each, None))).collect();
        hints.sort_by_key(|hint| hint.position);
        Some(hints)
    }

    pub fn completion(&mut self, params: CompletionParams) -> Option<CompletionResponse> {
        let (place, client) = (params.text_document_position, self.client);
        let mut folders = self.include_paths();
        let view = self.view(&place.text_document.uri)?;
        folders.extend(view.root.analysis.path.parent().map(Into::into));
        folders.extend_from_slice(&view.root.analysis.settings.include_paths);
        let trigger = params.context.and_then(|context| context.trigger_character);
        let tables = view.root.has_table().then(|| view.root.data_cache.columns.get());
        let columns = tables.as_ref().map(|tables| &tables.variables[..]);
        let offset = view.lines.offset(place.position);
        let found = view.model.complete(view.file, offset, &folders, columns)?;
        // `<` and `/` are operators too, and then should not open a list.
        let is_value = |item: &stan_ide::Completion| {
            matches!(item.kind, CompletionKind::Variable | CompletionKind::Function)
        };
        if matches!(trigger.as_deref(), Some("<" | "/")) && found.items.iter().any(is_value) {
            return None;
        }
        let range = view.lines.range(found.range);
        let item = |(rank, item): (usize, stan_ide::Completion)| {
            let snippet = item.snippet.filter(|_| client.takes_snippets);
            let insert_text_format = snippet.is_some().then_some(InsertTextFormat::SNIPPET);
            let text = snippet.unwrap_or_else(|| item.label.clone());
            CompletionItem {
                label: item.label,
                kind: Some(match item.kind {
                    CompletionKind::Variable => CompletionItemKind::VARIABLE,
                    CompletionKind::Function => CompletionItemKind::FUNCTION,
                    CompletionKind::Keyword => CompletionItemKind::KEYWORD,
                    CompletionKind::Snippet => CompletionItemKind::SNIPPET,
                    CompletionKind::File => CompletionItemKind::FILE,
                    CompletionKind::Folder => CompletionItemKind::FOLDER,
                }),
                detail: item.detail,
                documentation: documentation(item.documentation, client.markdown_in_completion),
                sort_text: Some(format!("{rank:03}")),
                insert_text_format,
                text_edit: Some(TextEdit::new(range, text).into()),
                ..Default::default()
            }
        };
        let items = found.items.into_iter().enumerate().map(item).collect();
        Some(CompletionList { is_incomplete: found.is_incomplete, items }.into())
    }

    pub fn signature_help(&mut self, params: SignatureHelpParams) -> Option<SignatureHelp> {
        let (place, client) = (params.text_document_position_params, self.client);
        let view = self.view(&place.text_document.uri)?;
        let help = view.model.signature_help(view.file, view.lines.offset(place.position))?;
        let signature = |signature: Signature| {
            // Stan's names and types are ASCII, so bytes are also the protocol's columns.
            let ranges = signature.form.parameters.iter().enumerate();
            let parameters = ranges.map(|(position, range)| ParameterInformation {
                label: match client.takes_label_offsets {
                    true => ParameterLabel::LabelOffsets([range.start as u32, range.end as u32]),
                    false => ParameterLabel::Simple(signature.form.label[range.clone()].to_owned()),
                },
                documentation: documentation(
                    signature.explain(position),
                    client.markdown_in_signatures,
                ),
            });
            SignatureInformation {
                label: signature.form.to_string(),
                parameters: Some(parameters.collect()),
                documentation: documentation(
                    signature.documentation,
                    client.markdown_in_signatures,
                ),
                active_parameter: None,
            }
        };
        Some(SignatureHelp {
            signatures: help.signatures.into_iter().map(signature).collect(),
            active_signature: Some(help.active_signature as u32),
            active_parameter: Some(help.active_parameter as u32),
        })
    }
}
