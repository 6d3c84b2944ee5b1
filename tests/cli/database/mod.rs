//! Databases as sources and outputs. What all kinds must do is written once, and run on each.

mod exact;
mod init;
mod loads;
#[cfg(feature = "odbc")]
mod mariadb;
mod postgres;
mod retries;
mod sources;
mod sqlite;
mod types;

use std::env;
use std::sync::atomic::{AtomicU32, Ordering};

use rusqlite::types::Value;

use crate::work::{Run, Work};

/// A work folder with an empty database, whose URL flows read as `${DB}`.
struct Site {
    work: Work,
    /// The name of the database on one of these servers. With neither, it is SQLite's `d.db`.
    postgres: Option<String>,
    mariadb: Option<String>,
}

fn server(setting: &str) -> String {
    env::var(format!("TEST_POSTGRES_{setting}")).expect("run this test with make integration-postgres")
}

fn mariadb_server(setting: &str) -> String {
    env::var(format!("TEST_MARIADB_{setting}")).expect("run this test with make integration-odbc")
}

fn new_database_name() -> String {
    static MADE: AtomicU32 = AtomicU32::new(0);
    format!("test_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed))
}

impl Site {
    fn sqlite() -> Self {
        Self { work: Work::new(), postgres: None, mariadb: None }
    }

    fn postgres() -> Self {
        let name = new_database_name();
        let site = Self { postgres: Some("postgres".to_owned()), ..Self::sqlite() };
        site.sql(&format!("create database {name} template template0"));
        Self { postgres: Some(name), ..site }
    }

    #[cfg(feature = "odbc")]
    fn mariadb() -> Self {
        let name = new_database_name();
        let site = Self { mariadb: Some("mysql".to_owned()), ..Self::sqlite() };
        site.sql(&format!("create database {name}"));
        Self { mariadb: Some(name), ..site }
    }

    /// What messages call the database.
    fn name(&self) -> String {
        if let Some(name) = &self.mariadb {
            return format!("odbc:127.0.0.1:{}/{name}", mariadb_server("PORT"));
        }
        let on_server = |name| format!("postgres://127.0.0.1:{}/{name}", server("PORT"));
        self.postgres.as_ref().map_or("d.db".to_owned(), on_server)
    }

    fn url(&self) -> String {
        if let Some(name) = &self.mariadb {
            let [port, password] = ["PORT", "PASSWORD"].map(mariadb_server);
            return format!(
                "odbc:Driver={{MariaDB}};Server=127.0.0.1;Port={port};Database={name};UID=tester;PWD={password}"
            );
        }
        match self.postgres {
            Some(_) => self.name().replace("//", &format!("//tester:{}@", server("PASSWORD"))),
            None => format!("sqlite:{}", self.name()),
        }
    }

    /// Runs `xmlgate`. In what it prints, the database's name reads `DB`.
    fn run(&self, arguments: &str) -> Run {
        let run = self.work.shell(&format!("export HOME=$PWD DB='{}'; xmlgate {arguments}", self.url()));
        let shown = |text: String| {
            assert!(!text.contains("s3cret"), "the password is in:\n{text}");
            text.replace(&self.name(), "DB")
        };
        Run { stdout: shown(run.stdout), stderr: shown(run.stderr), ..run }
    }

    /// Runs statements with another client than the product's.
    #[track_caller]
    fn sql(&self, sql: &str) -> &Self {
        match self.postgres.as_ref().or(self.mariadb.as_ref()) {
            Some(_) => _ = self.rows(sql),
            None => rusqlite::Connection::open(self.work.path("d.db")).unwrap().execute_batch(sql).unwrap(),
        }
        self
    }

    /// A line for each row, with `|` between its values.
    #[track_caller]
    fn rows(&self, query: &str) -> String {
        if let Some(name) = &self.mariadb {
            let [port, password] = ["PORT", "PASSWORD"].map(mariadb_server);
            let session = "set names utf8mb4, sql_mode = 'ANSI_QUOTES', default_storage_engine = InnoDB;";
            self.work.write("query.sql", format!("{session}\n{query}"));
            let client = format!("mariadb --no-defaults -NBr -h 127.0.0.1 -P {port} -u tester '-p{password}' {name}");
            let rows = self.work.shell(&format!("{client} < query.sql")).exits(0).stdout;
            return rows.replace('\t', "|");
        }
        if self.postgres.is_some() {
            let psql = format!("psql -XAtq -v ON_ERROR_STOP=1 -P null=NULL -U tester -f query.sql {}", self.name());
            let script = format!("PGCLIENTENCODING=UTF8 PGPASSWORD='{}' {psql}", server("PASSWORD"));
            return self.work.write("query.sql", query).shell(&script).exits(0).stdout;
        }
        let connection = rusqlite::Connection::open(self.work.path("d.db")).unwrap();
        let mut statement = connection.prepare(query).unwrap();
        let width = statement.column_count();
        let shown = |value| match value {
            Value::Text(text) => text,
            Value::Integer(number) => number.to_string(),
            other => format!("{other:?}").to_uppercase(),
        };
        let rows =
            statement.query_map([], |row| Ok((0..width).map(|at| shown(row.get_unwrap(at))).collect::<Vec<_>>()));
        rows.unwrap().map(|row| row.unwrap().join("|") + "\n").collect()
    }

    /// Writes `f.yaml`, whose `out.xml` has a `<r>` with `text` for each row of the source `t`.
    fn flow(&self, source: &str, text: &str) -> &Self {
        let flow = crate::excel::flow(&format!("{{db: \"${{DB}}\", {source}}}"), text);
        self.work.write("f.yaml", format!("params: {{p: x, n: 2}}\n{flow}"));
        self
    }

    #[track_caller]
    fn records(&self, options: &str) -> Vec<String> {
        self.run(&format!("run f.yaml {options}")).exits(0);
        crate::excel::records(&self.work)
    }
}

/// Makes a test of each function that takes a [`Site`].
macro_rules! on_each_site {
    (@each $site:expr, $attributes:tt, $($module:ident::$test:ident),*) => {
        $(on_each_site!(@one $site, $attributes, $module::$test);)*
    };
    (@one $site:expr, [$(#[$attribute:meta])?], $module:ident::$test:ident) => {
        #[test]
        $(#[$attribute])?
        fn $test() {
            super::$module::$test(&$site);
        }
    };
    ($site:expr $(, #[$attribute:meta])?) => {
        on_each_site!(@each $site, [$(#[$attribute])?],
            sources::every_kind_of_source_gives_the_same_bytes,
            sources::params_are_bound_and_never_spliced,
            sources::stored_values_are_not_guessed_at,
            sources::findings_name_the_row_and_its_key,
            sources::a_query_that_is_wrong_or_writes_is_refused,
            init::foreign_keys_become_joins,
            loads::documents_and_rejects_go_to_tables_that_are_made,
            loads::a_failed_batch_loads_only_its_rejects,
            loads::a_failed_load_leaves_tables_and_files_as_they_were,
            loads::extracted_rows_keep_their_values_under_any_name,
            loads::a_reject_table_feeds_back,
            retries::a_reject_table_of_several_runs_needs_one_picked,
            retries::the_rejects_of_a_load_that_failed_do_not_feed_back_alone,
            loads::one_table_takes_one_role,
            exact::a_table_that_drops_rows_is_not_loaded,
            types::columns_get_the_types_of_the_xsd,
            types::a_column_is_text_where_its_type_would_change_a_value,
            types::a_later_value_that_its_column_would_change_is_refused,
            types::computed_fields_and_default_columns_get_types,
            exact::a_view_is_loaded,
            exact::binary_values_come_back_as_they_were,
            exact::redact_holds_for_the_words_of_the_database
        );
    };
}
use on_each_site;
