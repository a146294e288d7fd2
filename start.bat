@echo off
rem Double-click to set cuelab up and open its lab window.
where py >nul 2>nul
if errorlevel 1 (set "PYTHON=python") else (set "PYTHON=py -3")
py -3.11 -c "" >nul 2>nul && set "PYTHON=py -3.11"
%PYTHON% "%~dp0start.py" %*
rem A crash leaves a negative error level.
if not "%errorlevel%"=="0" pause
