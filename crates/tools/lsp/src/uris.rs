//! Between the client's URIs and the paths by which the server knows files.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use tower_lsp_server::ls_types::Uri;

use crate::server::Server;

/// What a URI may not hold after its host.
const FORBIDDEN: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
const ENCODED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// Also takes what browsers and Helix write, with `[` or a lone `%` left as it is.
pub fn parse(written: &str) -> Option<Uri> {
    written.parse().ok().or_else(|| {
        let encoded = utf8_percent_encode(written, FORBIDDEN).to_string();
        let mut pieces = encoded.split('%');
        let mut valid = pieces.next()?.to_owned();
        for piece in pieces {
            let is_escape = piece.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
            valid.extend([if is_escape { "%" } else { "%25" }, piece]);
        }
        valid.parse().ok()
    })
}

/// `None` for other schemes, such as `untitled:`.
pub fn file_path(uri: &Uri) -> Option<PathBuf> {
    let path = uri.path().decode().to_string_lossy();
    if path.is_empty() || !uri.scheme().as_str().eq_ignore_ascii_case("file") {
        return None;
    }
    let path = if cfg!(windows) { windows_path(uri).into() } else { path };
    Some(stan_project::absolute(Path::new(&*path)))
}

/// The library makes `server:/share` of `\\server\share`.
fn windows_path(uri: &Uri) -> String {
    let host = uri.authority().map_or("", |authority| authority.host());
    let host = percent_encoding::percent_decode_str(host).decode_utf8_lossy();
    let path = uri.path().decode().to_string_lossy().replace('/', r"\");
    let has_drive = path.as_bytes().get(2) == Some(&b':');
    match &*host {
        "" | "localhost" if has_drive => path[1..].to_owned(),
        "" => path,
        host => format!(r"\\{host}{path}"),
    }
}

fn windows_uri(path: &str) -> String {
    let path = path.replace('\\', "/");
    let on_network = path.strip_prefix("//?/UNC/");
    let path = path.strip_prefix("//?/").unwrap_or(&path);
    match on_network.or(path.strip_prefix("//")) {
        Some(shared) => format!("file://{}", utf8_percent_encode(shared, ENCODED_IN_PATHS)),
        None => format!("file:///{}", utf8_percent_encode(path, ENCODED_IN_PATHS)),
    }
}

fn file_uri(path: &Path) -> Option<Uri> {
    match cfg!(windows) {
        true => windows_uri(&path.to_string_lossy()).parse().ok(),
        false => Uri::from_file_path(path),
    }
}

impl Server {
    pub fn path(&self, uri: &Uri) -> PathBuf {
        if let Some((path, _)) = self.documents.iter().find(|(_, open)| open.uri == *uri) {
            return path.clone();
        }
        // A buffer with no file is placed in a folder, from where it can include others.
        let unsaved = || self.first_folder().join(uri.as_str().replace(['/', '\\', ':'], "-"));
        file_path(uri).map_or_else(unsaved, |path| self.in_workspace(path))
    }

    /// As the client spells it, where the file is open.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        self.documents.get(path).map(|open| open.uri.clone()).or_else(|| file_uri(path))
    }

    /// A client may reach its workspace through a symbolic link, and its files by their real paths,
    /// or the other way round. The workspace's spelling counts, since searches give that.
    pub fn in_workspace(&self, path: PathBuf) -> PathBuf {
        if self.folders.iter().any(|folder| path.starts_with(folder)) {
            return path;
        }
        let respelt = |folder: &PathBuf| {
            let real = folder.canonicalize().ok()?;
            let is_it = |above: &&Path| above.canonicalize().is_ok_and(|above| above == real);
            let same = path.ancestors().find(is_it)?;
            Some(folder.join(path.strip_prefix(same).ok()?))
        };
        self.folders.iter().find_map(respelt).unwrap_or(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_paths_keep_their_drive_or_their_server() {
        for (uri, path) in [
            ("file:///c%3A/my%20models/a.stan", r"c:\my models\a.stan"),
            ("file://server/share/a.stan", r"\\server\share\a.stan"),
            ("file://wsl%24/Ubuntu/a.stan", r"\\wsl$\Ubuntu\a.stan"),
        ] {
            assert_eq!(windows_path(&parse(uri).unwrap()), path);
            assert_eq!(windows_uri(path), uri);
        }
        assert_eq!(windows_path(&parse("file://localhost/C:/a").unwrap()), r"C:\a");
        assert_eq!(windows_path(&parse("file:////server/share").unwrap()), r"\\server\share");
        assert_eq!(windows_uri(r"\\?\UNC\server\share\a"), "file://server/share/a");
        assert_eq!(windows_uri(r"\\?\C:\a"), "file:///C%3A/a");
    }

    #[test]
    fn only_what_a_uri_may_not_hold_is_encoded() {
        let uri = parse("file:///a%20b/[1]|é/50%.stan").unwrap();
        assert_eq!(uri.as_str(), "file:///a%20b/%5B1%5D%7C%C3%A9/50%25.stan");
    }
}
