//! `flowgate plugins`.

use std::fmt::Write;
use std::path::Path;

use flowgate_engine::Catalog;
use flowgate_engine::catalog::Component;
use serde_json::json;

use crate::table;

pub fn list(catalog: &Catalog, as_json: bool) -> String {
    if as_json { format!("{:#}\n", to_json(catalog)) } else { to_text(catalog) }
}

/// The library whose component of the same role and type wins over this one.
fn hidden_by<'a>(catalog: &'a Catalog, component: &Component) -> Option<&'a Path> {
    let winner = catalog.find(component.description.role, &component.description.type_name).ok()?;
    (!std::ptr::eq(winner.description, component.description)).then_some(winner.path)
}

pub fn to_json(catalog: &Catalog) -> serde_json::Value {
    let components = catalog.components().map(|component| {
        let mut entry = json!(component.description);
        entry["library"] = json!(component.path.to_string_lossy());
        entry["hidden_by"] = json!(hidden_by(catalog, &component).map(Path::to_string_lossy));
        entry
    });
    let libraries = catalog.libraries.iter().map(|(path, library)| {
        json!({ "path": path.to_string_lossy(), "name": library.name, "version": library.version, "vendor": library.vendor })
    });
    let refused =
        catalog.refused.iter().map(|(path, reason)| json!({ "path": path.to_string_lossy(), "reason": reason }));
    json!({
        "folders": catalog.folders.iter().map(|folder| folder.to_string_lossy()).collect::<Vec<_>>(),
        "libraries": libraries.collect::<Vec<_>>(),
        "components": components.collect::<Vec<_>>(),
        "refused": refused.collect::<Vec<_>>(),
    })
}

fn to_text(catalog: &Catalog) -> String {
    let mut text = String::new();
    for (path, library) in &catalog.libraries {
        let rows = catalog.components().filter(|component| component.path == path).map(|component| {
            let description = component.description;
            let hidden = hidden_by(catalog, &component).map(|winner| format!("hidden by {}", winner.display()));
            let note = hidden.unwrap_or_else(|| description.summary.clone());
            vec![String::new(), description.type_name.clone(), description.role.to_string(), note]
        });
        let rows = table::render(&rows.collect::<Vec<_>>(), |_| false);
        let _ = writeln!(text, "{} ({} {}, {})\n{rows}", path.display(), library.name, library.version, library.vendor);
    }
    for (path, reason) in &catalog.refused {
        let _ = writeln!(text, "refused {}: {reason}", path.display());
    }
    let folders: Vec<_> = catalog.folders.iter().map(|folder| folder.to_string_lossy()).collect();
    text + &format!("folders searched: {}\n", folders.join(", "))
}
