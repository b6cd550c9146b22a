-- cite(role, event[, note]): one step of a proof. A step whose event is NULL is left out.
CREATE MACRO cite(role, event) AS {'role': role, 'event': event::BIGINT, 'note': NULL::VARCHAR},
    (role, event, note) AS {'role': role, 'event': event::BIGINT, 'note': note::VARCHAR};

-- seconds_between(earlier, later): the seconds from one time to another.
CREATE MACRO seconds_between(earlier, later) AS (epoch_ms(later) - epoch_ms(earlier)) / 1000;

-- duration(seconds): a length of time in words, such as `40 ms`, `14.2 s` or `5 min`; NULL if a clock went back.
CREATE MACRO duration(seconds) AS CASE
    WHEN seconds < 0 THEN NULL
    WHEN seconds < 1 THEN printf('%.0f ms', seconds::DOUBLE * 1000)
    WHEN seconds < 120 THEN printf('%.1f s', seconds::DOUBLE)
    WHEN seconds < 7200 THEN printf('%.0f min', seconds / 60)
    ELSE printf('%.1f h', seconds / 3600)
END;

-- rate_at_least(count, total): the least rate that a count supports, by the 95% Wilson interval.
CREATE MACRO rate_at_least(n, total) AS
    if(n <= 0, 0, (n + 1.9208 - 1.96 * sqrt(n::DOUBLE * (total - n) / total + 0.9604)) / (total + 3.8416));

-- counted(n, noun): `1 call`, `3 calls`.
CREATE MACRO counted(n, noun) AS n::BIGINT || ' ' || noun || if(n = 1, '', 's');

-- A relay wraps the provider's error in one of its own, so this is applied twice.
CREATE MACRO unwrapped(text) AS regexp_replace(
    regexp_replace(text, '(?s)\{.*?"(?:message|detail)":\s*"((?:[^"\\]|\\.)+).*', '\1'), '\\(")|\\n( )', '\1\2', 'g'
);

-- A bug report replaces the macros from `quoted` to `person_words` with those of described.sql.
CREATE MACRO in_quotes(text) AS '"' || replace(left(text, 90), chr(10), ' ') || if(length(text) > 90, '…"', '"');

-- quoted(text): the start of a text, on one line, in quotation marks.
CREATE MACRO quoted(text) AS in_quotes(text);

-- tool_words(tool): a tool's name, in a sentence.
CREATE MACRO tool_words(tool) AS tool;

-- call_words(tool, effect, target): a call, in a sentence, such as `Bash "git push"`.
CREATE MACRO call_words(tool, effect, target) AS concat_ws(' ', tool, quoted(target));

-- message_words(text): a message, in a sentence.
CREATE MACRO message_words(text) AS coalesce(quoted(text), 'a message whose text the log does not hold');

-- error_words(text): an error, in a sentence. A JSON body gives way to its message, and an HTML page is left out.
CREATE MACRO error_words(text) AS coalesce(quoted(nullif(
    regexp_replace(unwrapped(unwrapped(text)), '(?is)\s*<(?:!doctype|html).*', ''), ''
)), 'an error');

-- named(noun, name): something and its name, if it has one, such as `the subagent "Audit"`.
CREATE MACRO named(noun, name) AS concat_ws(' ', noun, quoted(name));

-- name_words(name, instead): a name, such as a model's. A bug report says `instead` if the name is private.
CREATE MACRO name_words(name, instead) AS name;

-- person_words(you): `You` or `you` as given, and `I` in a bug report.
CREATE MACRO person_words(you) AS you;

-- touch(effect, target): a call that a fault concerns, for `touched`.
CREATE MACRO touch(effect, target) AS {'effect': effect::VARCHAR, 'target': target::VARCHAR};

-- own_id(session_id, id): a subject that is the same in every fork of a session, if the id is long enough.
CREATE MACRO own_id(session_id, id) AS if(length(id) >= 24, id, session_id || '/' || id);

-- subjects(scopes, ids): each of one list joined to each of the other by a slash, for `other_subjects`.
CREATE MACRO subjects(scopes, ids) AS
    flatten(list_transform(scopes, lambda scope: list_transform(ids, lambda id: scope || '/' || id)));
