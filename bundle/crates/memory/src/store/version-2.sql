-- The tables are as before. The index now says who wrote each message, and prompts are stored
-- without what tools put around them. `Store::tidy` does that work, which is too slow for a hook.
INSERT OR REPLACE INTO cells SELECT 'is outdated', 'true' FROM sessions LIMIT 1;
INSERT OR REPLACE INTO cells SELECT 'upgraded at', strftime('"%Y-%m-%dT%H:%M:%fZ"') FROM barred LIMIT 1;
