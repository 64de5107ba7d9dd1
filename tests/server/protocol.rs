//! The life cycle, and requests that are out of the ordinary.

use serde_json::{Value, json};

use super::REGRESSION;
use super::client::Editor;

#[test]
fn the_exit_status_says_whether_a_shutdown_came_first() {
    for (shuts_down, status) in [(true, 0), (false, 1)] {
        let mut editor = Editor::start(&[]);
        if shuts_down {
            assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
        }
        editor.notify("exit", Value::Null);
        assert_eq!(editor.server.wait().unwrap().code(), Some(status));
    }
}

#[test]
fn unknown_requests_and_wrong_arguments_get_errors() {
    let mut editor = Editor::start(&[]);
    for method in ["stan/nothing", "$/nothing"] {
        let id = editor.send(method, json!({}));
        assert_eq!(editor.response(id)["error"]["code"], -32601);
    }
    let model = editor.open_text("model.stan", REGRESSION);
    for (argument, complaint) in [
        (json!({}), "`uri`"),
        (json!({"uri": editor.uri("other.stan")}), "not an open Stan file"),
        (json!({"uri": model.uri, "chains": "four"}), "argument is wrong"),
        (json!({"uri": model.uri, "chains": 0}), "from 1 to 1024"),
        (json!({"uri": model.uri, "adaptDelta": 2}), "between 0 and 1"),
        (json!({"uri": model.uri, "data": "absent.json"}), "absent.json"),
    ] {
        let params = json!({"command": "stan.runModel", "arguments": [argument]});
        let message = editor.refusal("workspace/executeCommand", params);
        assert!(message.contains(complaint), "{message}");
    }
}

#[test]
fn a_garbled_message_gets_an_error_and_the_server_goes_on() {
    let mut editor = Editor::start(&[]);
    for (body, code) in
        [("{\"jsonrpc\":", -32700), ("[1]", -32600), ("{\"jsonrpc\":\"2.0\"}", -32600)]
    {
        editor.write_body(body);
        let reply = editor.message(|message| message.get("error").is_some());
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&Value::Null, &json!(code)));
    }
    assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
}

#[test]
fn a_request_sees_the_edits_before_it_and_none_after_it() {
    let mut editor = Editor::start(&[]);
    let mut model = editor.open_text("model.stan", "model { vector[100] x; }");
    let mut ask_then_edit = |size: u32| {
        let id = editor.send("textDocument/hover", model.at("$x;"));
        editor.replace(&mut model, &size.to_string(), &(size + 1).to_string());
        (size, id)
    };
    for (size, id) in Vec::from_iter((100..200).map(&mut ask_then_edit)) {
        let hover = editor.response(id).to_string();
        assert!(hover.contains(&format!("vector[{size}] x")), "{size}: {hover}");
    }
}

#[test]
fn every_request_is_answered_at_every_stage_of_typing() {
    let mut editor = Editor::start(&[]);
    for end in (0..REGRESSION.len()).step_by(5) {
        let model = editor.open_text("model.stan", &REGRESSION[..end]);
        let mut params = model.at(&format!("{}$", model.text));
        params["range"] = json!({"start": {"line": 0, "character": 0}, "end": params["position"]});
        params["positions"] = json!([params["position"]]);
        params["context"] = json!({"diagnostics": [], "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false});
        params["options"] = json!({"tabSize": 2, "insertSpaces": true});
        let methods = "hover completion signatureHelp definition references documentHighlight \
                       inlayHint codeAction codeLens documentSymbol foldingRange selectionRange \
                       semanticTokens/full documentLink formatting";
        for method in methods.split(' ') {
            editor.request(&format!("textDocument/{method}"), params.clone());
        }
        editor.notify("textDocument/didClose", model.id());
    }
}

#[test]
fn formatting_uses_the_settings_and_leaves_broken_code_alone() {
    let mut editor = Editor::start(&[]);
    let mut model = editor.open_text("model.stan", "model{\r\n/* é😀 */print(1+2,  3);}");
    let mut params = model.id();
    params["options"] = json!({"tabSize": 8, "insertSpaces": false});
    let edits = editor.request("textDocument/formatting", params.clone());
    assert_eq!(model.edited(&edits), "model {\r\n  /* é😀 */ print(1 + 2, 3);\r\n}\r\n");

    let settings = json!({"settings": {"stan": {"format": {"lineWidth": 24}}}});
    editor.notify("workspace/didChangeConfiguration", settings);
    let edits = editor.request("textDocument/formatting", params.clone());
    assert_eq!(model.edited(&edits).lines().count(), 4);

    editor.replace(&mut model, "3", "");
    assert_eq!(editor.request("textDocument/formatting", params), Value::Null);
}
