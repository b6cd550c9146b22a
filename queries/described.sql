-- The macros of macros.sql that put a log's text into a sentence, as a bug report needs them: on redacted tables.
-- The variable `stand_in` is the pattern of a stand-in, and `lengths` maps a redacted text to its real length.

-- What a program wrote itself, with an ellipsis for each stretch of private text. NULL if all of it is private.
CREATE OR REPLACE MACRO public_part(text) AS if(
    regexp_matches(regexp_replace(text, '<tag>|' || getvariable('stand_in'), '', 'g'), '[\pL\pN]'),
    regexp_replace(regexp_replace(text, getvariable('stand_in'), '…', 'g'), '…(\s*…)+', '…', 'g'),
    NULL
);
CREATE OR REPLACE MACRO is_private(text) AS regexp_matches(text, getvariable('stand_in'));
CREATE OR REPLACE MACRO length_words(text) AS
    replace(format(' {:,} characters', getvariable('lengths')[text]), ' 1 characters', ' 1 character')[2:];

CREATE OR REPLACE MACRO quoted(text) AS coalesce(
    in_quotes(public_part(text)), if(text IS NULL, NULL, concat('"…"', ' (' || length_words(text) || ')'))
);
CREATE OR REPLACE MACRO tool_words(tool) AS if(is_private(tool), 'a tool', tool);
CREATE OR REPLACE MACRO call_words(tool, effect, target) AS CASE
    WHEN NOT is_private(tool) AND NOT is_private(target) THEN tool || ' ' || in_quotes(target)
    WHEN lower(tool) = 'bash' THEN 'a ' || tool || ' command'
    WHEN effect = 'run' THEN 'a shell command'
    ELSE if(NOT is_private(tool), 'the ' || tool || ' tool', 'a tool')
END;
CREATE OR REPLACE MACRO message_words(text) AS
    if(NOT is_private(text), in_quotes(text), concat('a message', ' of ' || length_words(text)));
CREATE OR REPLACE MACRO error_words(text) AS coalesce(in_quotes(public_part(text)), 'an error');
CREATE OR REPLACE MACRO named(noun, name) AS concat_ws(' ', noun, if(is_private(name), NULL, in_quotes(name)));
CREATE OR REPLACE MACRO name_words(name, instead) AS if(is_private(name), instead, name);
CREATE OR REPLACE MACRO person_words(you) AS 'I';
